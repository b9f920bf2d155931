"""The tables of a learner with a period: its states, exposures, moves and totals.

They hold sums and name no subject, so they outlast `forget` and retention. Their size grows with
the periods, and not with the decisions.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json

from belated.live.store.backend import Transaction
from belated.live.store.log import EventLog
from belated.live.store.rows import encoded
from belated.live.totals.history import Exposure, Move, Total

_TABLES = {"exposures": "period", "totals": "period", "moves": "state", "states": "state"}
_PERIODS_A_PAGE = 32  # so that a reader never holds up a commit for long


class Held(NamedTuple):
    """The action that a state holds from period `since` to before `until`.

    `offered` has the cost of each action that was offered in that time.
    """

    action: str
    probability: float
    since: int
    until: int
    offered: dict[str, float]


_HELD, _STATES = ", ".join(Held._fields), "FROM states WHERE learner = ?"
_CELL = "WHERE learner = ? AND period = ? AND state = ?"


class PeriodTables:
    """One learner's rows. To change them, the log must be within a transaction with its lock."""

    def __init__(self, log: EventLog) -> None:
        self._log, self._id = log, log.learner.id
        self.calendar = log.settings.calendar

    def states(self) -> dict[str, Held | None]:
        """Return each state that a decision or a total has named, with what it last held."""
        return {row[0]: _held(row[1:]) for row in self._run(f"SELECT state, {_HELD} {_STATES}")}

    def has_state(self, state: str) -> bool:
        """Say whether a state has been named."""
        return bool(self._run(f"SELECT 1 {_STATES} AND state = ?", state))

    def add_state(self, state: str) -> None:
        """Add a state that holds nothing yet."""
        self._run("INSERT INTO states (learner, state) VALUES (?, ?)", state)

    def held(self, state: str) -> Held | None:
        """Return what a state last held."""
        return _held(self._run(f"SELECT {_HELD} {_STATES} AND state = ?", state)[0])

    def hold(self, state: str, held: Held) -> None:
        """Replace what a state holds."""
        changes = ", ".join(f"{field} = ?" for field in Held._fields)
        with self._log.reading() as transaction:
            transaction.run(
                f"UPDATE states SET {changes} WHERE learner = ? AND state = ?",
                *(*held[:-1], encoded(held.offered), self._id, state),
            )

    def count_decisions(self, period: int, state: str, action: str, change: int) -> None:
        """Add `change`, which may be negative, to an action's decisions in a period and state."""
        self._run(
            "INSERT INTO exposures VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (learner, period, state, action) "
            "DO UPDATE SET decisions = coalesce(exposures.decisions, 0) + excluded.decisions",
            *(period, state, action, change),
        )
        if change < 0:
            self._run(f"DELETE FROM exposures {_CELL} AND decisions <= 0", period, state)

    def count_move(self, state: str, action: str, successor: str, often: int) -> None:
        """Add to the count of subjects who went from a state to a successor after an action."""
        self._run(
            "INSERT INTO moves VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (learner, state, action, successor) "
            "DO UPDATE SET often = moves.often + excluded.often",
            *(state, action, successor, often),
        )

    def used(self, period: int, state: str) -> dict[str, int | None]:
        """Return the actions that a state had in a period, with their decisions."""
        return dict(self._run(f"SELECT action, decisions FROM exposures {_CELL}", period, state))

    def use(self, period: int, state: str, actions: Mapping[str, int | None]) -> None:
        """Replace the actions that a state had in a period, with their numbers of decisions."""
        self._run(f"DELETE FROM exposures {_CELL}", period, state)
        for action, decisions in actions.items():
            self._run(
                "INSERT INTO exposures VALUES (?, ?, ?, ?, ?)", period, state, action, decisions
            )

    def values(self, period: int, state: str) -> list[float]:
        """Return every value that a total has had, the present one last."""
        found = self._run(f"SELECT earlier, value FROM totals {_CELL}", period, state)
        return [one for earlier, value in found for one in (*from_json(earlier), value)]

    def set_values(self, period: int, state: str, values: list[float], stamp: float) -> None:
        """Store every value that a total has had, the present one last, as of `stamp`."""
        self._run(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (learner, period, state) "
            "DO UPDATE SET value = excluded.value, stamp = excluded.stamp, "
            "earlier = excluded.earlier",
            *(period, state, values[-1], values[0], stamp, encoded(values[:-1])),
        )

    def has_totals_by_state(self) -> bool | None:
        """Say whether the totals are by state or overall, or None if there are none."""
        found = self._run("SELECT state FROM totals WHERE learner = ? ORDER BY period LIMIT 1")
        return bool(found[0][0]) if found else None

    def has_totals_before(self, period: int) -> bool:
        """Say whether an earlier period has a total."""
        wanted = "SELECT 1 FROM totals WHERE learner = ? AND period < ? LIMIT 1"
        return bool(self._run(wanted, period))

    def exposures(self, first: float, last: float) -> list[Exposure]:
        """Return the exposures from period `first` to `last` inclusive, in order."""
        rows = self._between("exposures", "state, action, decisions", first, last)
        return [*map(Exposure._make, sorted(rows, key=lambda row: row[:3]))]

    def totals(self, first: float, last: float) -> list[Total]:
        """Return the totals from period `first` to `last` inclusive, in order."""
        rows = sorted(self._between("totals", "state, value, first, stamp", first, last))
        ends = {period: self.calendar.start(period + 1) for period in {row[0] for row in rows}}
        return [
            Total._make([*row, (stamp - ends[row[0]]) / self.calendar.period])
            for *row, stamp in rows
        ]

    def moves(self) -> list[Move]:
        """Return every move, in order."""
        wanted = "SELECT state, action, successor, often FROM moves WHERE learner = ? AND state = ?"
        return sorted(Move(*row) for state in self.states() for row in self._run(wanted, state))

    def sums(self) -> tuple[int, int]:
        """Count the decisions that were shown, and the totals."""
        [(decisions,)] = self._run("SELECT sum(decisions) FROM exposures WHERE learner = ?")
        [(totals,)] = self._run("SELECT count(*) FROM totals WHERE learner = ?")
        return int(decisions or 0), totals

    def _between(self, table: str, columns: str, first: float, last: float) -> Iterator[Any]:
        ours = f"FROM {table} WHERE learner = ? AND period BETWEEN ? AND ?"
        first, last = int(max(first, -(2**62))), int(min(last, 2**62))
        while found := self._run(f"SELECT period {ours} ORDER BY period LIMIT 1", first, last):
            end = min(found[0][0] + _PERIODS_A_PAGE - 1, last)
            yield from self._run(f"SELECT period, {columns} {ours}", found[0][0], end)
            first = end + 1

    def _run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """Run a statement whose first parameter is the learner."""
        with self._log.reading() as transaction:
            return transaction.run(sql, self._id, *parameters)


def delete_page(transaction: Transaction, learner: int) -> bool:
    """Delete some of a learner's rows, and say whether there were any."""
    for table, key in _TABLES.items():
        first = f"SELECT {key} FROM {table} WHERE learner = ? ORDER BY {key} LIMIT 1000"
        if found := transaction.run(first, learner):
            transaction.run(
                f"DELETE FROM {table} WHERE learner = ? AND {key} <= ?", learner, *found[-1]
            )
            return True
    return False


def _held(row: tuple[Any, ...]) -> Held | None:
    return Held._make([*row[:-1], from_json(row[-1])]) if row[0] else None
