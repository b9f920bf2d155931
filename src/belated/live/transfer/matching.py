"""Compare a log's rows with what a learner has stored, and find the requests that are missing."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from operator import itemgetter
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells
from belated.live.rules.entries import DecisionEntry, Entry, RewardEntry
from belated.live.store.log import EventLog
from belated.live.store.rows import DECISION, REWARD, ActionSet, Event
from belated.live.transfer.rows import PREFIX

_PAGE = 500  # ids a query; a reader holds up commits on SQLite
_STORED: dict[str, Any] = {
    "held_action": pl.String,
    "held_at": pl.Float64,
    "paid": pl.List(pl.Struct({"key": pl.String, "at": pl.Float64, "value": pl.Float64})),
}

Credits = dict[tuple[str, str], list[str]]

Row = dict[str, Any]
Pair = tuple[Row, Row]  # a decision's row, and one of its rewards


def with_stored(rows: pl.DataFrame, log: EventLog | None, path: str) -> pl.DataFrame:
    """Add `held_action`, `held_at` and `paid`: what the learner has under each row's `slot`.

    They are null where it has no such decision. `paid` lists the decision's current rewards.
    """
    if log is None or not log.learner.last_event:
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in _STORED.items())
    alone = pl.lit(False) if "id" in rows else pl.col("stem").is_unique()
    copies = pl.when(alone).then(pl.col("rewards").list.len()).fill_null(1)
    pages = rows.select("slot", "stem", copies).iter_slices(_PAGE)
    rows = rows.hstack(pl.concat([_stored(log, page) for page in pages], rechunk=True))
    if "id" not in rows:
        _check_same_columns(rows, log, path)
    elif len(
        other := rows.filter(cells.folded(rows["action"]) != cells.folded(rows["held_action"]))
    ):
        row = other.row(0, named=True)
        raise BelatedError(
            f"{path}, row {row['row']}: the learner's decision {quote(row['id'])} took "
            f"{quote(row['held_action'])}, not {quote(row['action'])}; check --id"
        )
    return rows


def credits_of(rows: pl.DataFrame, log: EventLog | None) -> Credits:
    """Return the decisions that imported outcomes went to, by subject and by the key's stem.

    A later log may show a decision that an earlier one lacked, which must not get the same outcome.
    """
    found: Credits = defaultdict(list)
    if log is None or "subject" not in rows:
        return found
    joined = pl.col("rewards").list.eval(pl.element().struct.field("by_subject")).list.any()
    for page in rows.filter(joined).select(pl.col("subject").unique()).iter_slices(_PAGE):
        theirs = log.events("subject", [*page["subject"]])
        whose = {one.decision: one.subject for one in theirs if one.kind == DECISION}
        for one in log.events("decision", whose):
            if one.kind == REWARD and one.key.startswith(PREFIX) and not one.revision:
                found[whose[one.decision] or "", _stem_of(one.key)].append(one.decision)
    return found


def _stem_of(key: str) -> str:
    """Return an imported reward's key, less the number that tells simultaneous ones apart."""
    return key.rpartition("-")[0]


def _stored(log: EventLog, page: pl.DataFrame) -> pl.DataFrame:
    """Return the stored decision and rewards of each row of a page.

    An earlier release stored each further outcome under a copy of its decision, so the ids of
    those copies are looked up too.
    """
    ids = [
        [slot, *(f"{stem}-{copy}" for copy in range(2, copies + 1))]
        for slot, stem, copies in page.iter_rows()
    ]
    events = defaultdict[str, list[Event]](list)
    for one in log.events("decision", [id for some in ids for id in some]):
        events[one.decision].append(one)
    rows = []
    for some in ids:
        made = [(one.action, one.at) for one in events[some[0]] if one.kind == DECISION]
        paid = [reward for id in some for reward in _current_rewards(events[id])]
        rows.append((*(made[0] if made else (None, None)), paid or None))
    return pl.DataFrame(rows, _STORED, orient="row")


def _current_rewards(events: Iterable[Event]) -> Iterator[dict[str, Any]]:
    """Return each reward's latest value, with the time at which it was first reported."""
    rewards: dict[str, dict[str, Any]] = {}
    for one in events:
        if one.kind == REWARD:
            rewards.setdefault(one.key, {"key": one.key, "at": one.at})["value"] = one.value
    return iter(rewards.values())


def _check_same_columns(rows: pl.DataFrame, log: EventLog, path: str) -> None:
    """Refuse a log that was imported before with other columns, and so under other ids."""
    if "decided" not in rows or rows["held_at"].count():
        return
    first = rows.filter(pl.col("at").is_in(rows["at"].unique().sort()[:_PAGE].to_list()))
    held, times = Counter[tuple[float, str]](), first["at"].unique().to_list()
    for time in times:
        found = log.dated((time, 0), math.nextafter(time, math.inf), len(first) + 1)
        ours = log.events("decision", [id for *_, id in found if id.startswith(PREFIX)])
        held.update((one.at, one.action) for one in ours if one.kind == DECISION)
    if len(first) > 1 and held == Counter(first.select("at", "action").rows()):
        raise BelatedError(
            f"{path} was imported before with other --context or --subject columns or values, and "
            "would be counted twice; use the same ones, or import it under another --name"
        )


@dataclass
class Difference:
    """Finds the requests that bring a learner up to date with a log, and counts what is left.

    Where outcomes are `separate` rows, a log may hold only the latest of them. Otherwise a row has
    all that its decision has earned.

    Attributes:
        known: The decisions that the learner already has.
        changed: The outcomes whose amount differs from the stored reward's.
        left_out: The numbers of the rows that are left out, by reason.
    """

    offered: ActionSet
    now: float
    separate: bool
    credits: Credits
    known: int = 0
    changed: int = 0
    left_out: dict[str, list[int]] = field(default_factory=dict)

    def entries(self, rows: pl.DataFrame) -> Iterator[Entry]:
        """Yield the requests in the order of the rows. Most rows are new, and need no matching."""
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
            yield DecisionEntry(
                slot, self.offered, request, subject, None, None, action, at, probability
            )
            keys: set[str] = set()
            for reward in rewards or ():
                yield self._report(slot, at, reward, keys)

    def _report(self, slot: str, at: float, reward: Row, keys: set[str]) -> RewardEntry:
        """Return the request that reports a reward, under a key that is not among `keys`.

        A row's first outcome gets no key, so that a live call which repeats it is a duplicate.
        """
        key = ""
        if self.separate or reward["by_subject"] or key in keys:
            key = next(key for n in count(1) if (key := f"{reward['key']}-{n}") not in keys)
        keys.add(key)
        return RewardEntry(slot, reward["value"], key or None, min(at + reward["age"], self.now))

    def _of_alike(self, rows: list[Row]) -> Iterator[Entry]:
        """Yield the requests for a group of rows that differ only in their outcomes.

        Such rows can take each other's ids, so their outcomes are matched as a set.
        """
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
            yield DecisionEntry(
                *fields, taken=row["action"], at=row["at"], probability=row["probability"]
            )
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
        # What is left on both sides is the same outcome, with another amount or sent live. But a
        # separate outcome is identified by its time, so a stored one of another time is a different
        # outcome.
        altered = match(lambda _, one: _stem_of(one["key"]), itemgetter("key"))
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
