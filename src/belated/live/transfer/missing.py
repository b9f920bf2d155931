"""Compare a log's rows with what a learner holds, and find what is new."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from operator import itemgetter
from typing import Any

import polars as pl

from belated.live.entries import Ask, Entry, Report
from belated.live.store.rows import ActionSet
from belated.live.transfer.held import Credits, stem_of
from belated.live.transfer.rows import PREFIX

Row = dict[str, Any]
Pair = tuple[Row, Row]  # a decision's row, and one of its rewards


@dataclass
class Missing:
    """The requests that bring a learner up to date with a log, and counts of what needs none.

    Where outcomes are `separate` rows, a log may hold only the latest of them. Otherwise a row has
    all that its decision has earned.
    """

    offered: ActionSet
    now: float
    separate: bool
    credits: Credits
    known: int = 0
    changed: int = 0
    left_out: dict[str, list[int]] = field(default_factory=dict)

    def entries(self, rows: pl.DataFrame) -> Iterator[Entry]:
        """Yield them in the order of the rows. Most are new, and need no matching."""
        optional = (name for name in ("subject", "probability") if name not in rows)
        rows = rows.with_columns(pl.lit(None).alias(name) for name in optional)
        involved = pl.any_horizontal(pl.col("held_at", "paid", "left_out").is_not_null())
        if self.credits:
            involved |= pl.col("rewards").is_not_null()
        rows = rows.with_columns(new=~involved.any().over("alike"))
        others = groupby(rows.filter(~pl.col("new")).iter_rows(named=True), itemgetter("alike"))
        first = pl.col("alike").diff().fill_null(1) != 0
        columns = "new", "slot", "request", "subject", "action", "at", "probability", "rewards"
        plain = rows.filter(pl.col("new") | first).select(columns)
        for new, slot, request, subject, action, at, probability, rewards in plain.iter_rows():
            if not new:
                yield from self._of_alike([*next(others)[1]])
                continue
            yield Ask(slot, self.offered, request, subject, None, None, action, at, probability)
            keys: set[str] = set()
            for reward in rewards or ():
                yield self._report(slot, at, reward, keys)

    def _report(self, slot: str, at: float, reward: Row, keys: set[str]) -> Report:
        """A row's first outcome has no key, so that a live call which repeats it is a duplicate."""
        key = ""
        if self.separate or reward["by_subject"] or key in keys:
            key = next(key for n in count(1) if (key := f"{reward['key']}-{n}") not in keys)
        keys.add(key)
        return Report(slot, reward["value"], key or None, min(at + reward["age"], self.now))

    def _of_alike(self, rows: list[Row]) -> Iterator[Entry]:
        """Rows that are alike can take each other's slots, so outcomes are matched as a set."""
        held = [row for row in rows if row["held_at"] is not None]
        self.known += len(held)
        # A decision that is already there needs its outcome, even if its row would now be left out.
        out = [row for row in rows if row["left_out"]]
        wanted = [row for row in rows if not row["left_out"]]
        if len(held) == len(rows):
            wanted, out = rows, []
        for row in out[max(len(held) - len(wanted), 0) :]:
            self.left_out.setdefault(row["left_out"], []).append(row["row"])
        added = [row for row in rows if row["held_at"] is None][: max(len(wanted) - len(held), 0)]
        for row in added:
            fields = row["slot"], self.offered, row["request"], row["subject"]
            yield Ask(*fields, taken=row["action"], at=row["at"], probability=row["probability"])
        slots = held + added
        homes, new = self._new_rewards(slots, wanted)
        unpaid = (slot for slot in slots if not slot["paid"])
        for number, pairs in groupby(new, lambda pair: pair[0]["row"]):
            slot = homes.get(number) or next(unpaid, slots[0])
            keys = slot.setdefault("keys", {one["key"] for one in slot["paid"] or ()})
            for _, reward in pairs:
                yield self._report(slot["slot"], _time(slot), reward, keys)

    def _new_rewards(self, slots: list[Row], rows: list[Row]) -> tuple[dict[int, Row], list[Pair]]:
        """Return the slot of each row that has a stored reward, and the rewards that are new."""
        paid = [(slot, one) for slot in slots for one in slot["paid"] or ()]
        new = [(row, one) for row in rows for one in row["rewards"] or ()]
        homes: dict[int, Row] = {}

        def match(stored: Callable[[Row, Row], Any], given: Callable[[Row], Any]) -> list[Pair]:
            """Pair off the rewards for which the two functions agree, and return those pairs."""
            waiting: dict[Any, list[Pair]] = {}
            for slot, one in paid:
                waiting.setdefault(stored(slot, one), []).append((slot, one))
            pairs, rest = [], []
            for row, reward in reversed(new):
                if found := waiting.get(given(reward)):
                    homes[row["row"]], one = found.pop()
                    pairs.append((one, reward))
                else:
                    rest.append((row, reward))
            paid[:], new[:] = [pair for some in waiting.values() for pair in some], rest[::-1]
            return pairs

        match(
            lambda slot, one: (round(one["at"] - _time(slot)), one["value"]),
            lambda reward: (round(reward["age"]), reward["value"]),
        )
        # What is left on both sides is the same outcome, altered or sent live. But a separate
        # outcome is known by its time, so a stored one of another time is another outcome.
        altered = match(lambda _, one: stem_of(one["key"]), itemgetter("key"))
        altered += match(
            lambda _, one: not (self.separate and one["key"].startswith(PREFIX)), lambda _: True
        )
        amounts = {one["value"] for one, _ in altered}
        self.changed += sum(not (one["guessed"] or one["value"] in amounts) for _, one in altered)
        return homes, [pair for pair in new if not self._went_elsewhere(*pair, slots)]

    def _went_elsewhere(self, row: Row, reward: Row, slots: list[Row]) -> bool:
        """Say whether an earlier import gave an outcome to another decision of its subject."""
        credited = self.credits.get((row["subject"], reward["key"]), [])
        others = [id for id in credited if all(id != slot["slot"] for slot in slots)]
        if not (others and reward["by_subject"]):
            return False
        credited.remove(others[0])
        return True


def _time(slot: Row) -> float:
    time: float = slot["at"] if slot["held_at"] is None else slot["held_at"]
    return time
