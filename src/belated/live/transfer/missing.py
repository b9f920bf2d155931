"""Compare a log's rows with what a learner holds, and find what is new."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells
from belated.live.entries import Ask, Entry, Report
from belated.live.store.log import EventLog
from belated.live.store.rows import DECISION, REWARD, ActionSet
from belated.live.transfer.rows import PREFIX

_PAGE = 500  # ids a query; a reader holds up commits on SQLite
_HELD: dict[str, Any] = {
    "held_action": pl.String,
    "held_at": pl.Float64,
    "paid_at": pl.Float64,
    "paid": pl.Float64,
}

Row = dict[str, Any]


def with_held(rows: pl.DataFrame, log: EventLog | None, path: str) -> pl.DataFrame:
    """Add each row's `slot`, a decision's id, and what the learner holds under it."""
    place = pl.int_range(pl.len())  # rows that are alike are adjacent
    number = 1 + place - pl.when(pl.col("stem").is_first_distinct()).then(place).forward_fill()
    rows = rows.with_columns(slot="id" if "id" in rows else pl.format("{}-{}", "stem", number))
    if log is None or not log.learner.last_event:
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in _HELD.items())
    slots = iter(rows["slot"])
    pages = iter(lambda: list(islice(slots, _PAGE)), [])
    rows = rows.hstack(pl.concat(_held(log, page) for page in pages))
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


@dataclass
class Missing:
    """The requests that bring a learner up to date with a log, and counts of what needs none."""

    offered: ActionSet
    now: float
    known: int = 0
    changed: int = 0
    left_out: dict[str, list[int]] = field(default_factory=dict)

    def entries(self, rows: pl.DataFrame) -> Iterator[Entry]:
        """Yield them in the order of the rows. Most are new, and need no matching."""
        if "subject" not in rows:
            rows = rows.with_columns(subject=None)
        involved = rows.filter(
            pl.any_horizontal(pl.col("held_at", "paid_at", "left_out").is_not_null())
        )
        rows = rows.with_columns(new=~pl.col("stem").is_in(involved["stem"].implode()))
        others = groupby(rows.filter(~pl.col("new")).iter_rows(named=True), itemgetter("stem"))
        plain = rows.filter(pl.col("new") | pl.col("stem").is_first_distinct())
        columns = "new", "slot", "request", "subject", "action", "at", "age", "value"
        for new, slot, request, subject, action, at, age, value in plain.select(
            columns
        ).iter_rows():
            if not new:
                yield from self._of_alike([*next(others)[1]])
                continue
            yield Ask(slot, self.offered, request, subject, None, None, action, at)
            if age is not None:
                yield Report(slot, value, None, min(at + age, self.now))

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
            yield Ask(*fields, taken=row["action"], at=row["at"])
        unpaid = (row for row in held + added if row["paid_at"] is None)
        for slot, row in zip(unpaid, self._new_outcomes(rows, wanted), strict=False):
            decided = slot["at"] if slot["held_at"] is None else slot["held_at"]
            at = min(decided + row["age"], self.now)
            yield Report(slot["slot"], row["value"], at=at)

    def _new_outcomes(self, slots: list[Row], rows: list[Row]) -> list[Row]:
        paid = [slot for slot in slots if slot["paid_at"] is not None]
        outcomes = [row for row in rows if row["age"] is not None]
        if not paid:
            return outcomes
        unmatched = Counter(
            (round(slot["paid_at"] - (slot["held_at"] or slot["at"])), slot["paid"])
            for slot in paid
        )
        new = []
        for row in outcomes:
            if unmatched[key := (round(row["age"]), row["value"])]:
                unmatched[key] -= 1
            else:
                new.append(row)
        room = max(len(outcomes) - len(paid), 0)  # the rest are old ones, altered
        amounts = {amount for _, amount in +unmatched}
        self.changed += sum(not (row["guessed"] or row["value"] in amounts) for row in new[room:])
        return new[:room]


def _held(log: EventLog, slots: list[str]) -> pl.DataFrame:
    found = sorted(log.events("decision", slots), key=lambda one: one.revision)
    decisions = {one.decision: (one.action, one.at) for one in found if one.kind == DECISION}
    rewards = {one.decision: (one.at, one.value) for one in found if one.kind == REWARD}
    none = None, None
    rows = [(*decisions.get(slot, none), *rewards.get(slot, none)) for slot in slots]
    return pl.DataFrame(rows, _HELD, orient="row")


def _check_same_columns(rows: pl.DataFrame, log: EventLog, path: str) -> None:
    """Other columns give other ids, so the same decisions would be stored a second time."""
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
