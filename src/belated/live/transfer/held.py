"""Look up what a learner already holds of a log's rows."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells
from belated.live.store.log import EventLog
from belated.live.store.rows import DECISION, REWARD, Event
from belated.live.transfer.rows import PREFIX

_PAGE = 500  # ids a query; a reader holds up commits on SQLite
_HELD: dict[str, Any] = {
    "held_action": pl.String,
    "held_at": pl.Float64,
    "paid": pl.List(pl.Struct({"key": pl.String, "at": pl.Float64, "value": pl.Float64})),
}

Credits = dict[tuple[str, str], list[str]]


def with_held(rows: pl.DataFrame, log: EventLog | None, path: str) -> pl.DataFrame:
    """Add the action and time that are held under each row's `slot`, and what it was `paid`."""
    if log is None or not log.learner.last_event:
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in _HELD.items())
    alone = pl.lit(False) if "id" in rows else pl.col("stem").is_unique()
    copies = pl.when(alone).then(pl.col("rewards").list.len()).fill_null(1)
    pages = rows.select("slot", "stem", copies).iter_slices(_PAGE)
    rows = rows.hstack(pl.concat([_held(log, page) for page in pages], rechunk=True))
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

    A later log may show a decision that an earlier one lacked, and offer it the same outcome.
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
                found[whose[one.decision] or "", stem_of(one.key)].append(one.decision)
    return found


def stem_of(key: str) -> str:
    """Return an imported reward's key, less the number that tells simultaneous ones apart."""
    return key.rpartition("-")[0]


def _held(log: EventLog, page: pl.DataFrame) -> pl.DataFrame:
    """An earlier release stored each outcome of a decision under a copy of that decision."""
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
        paid = [reward for id in some for reward in _current(events[id])]
        rows.append((*(made[0] if made else (None, None)), paid or None))
    return pl.DataFrame(rows, _HELD, orient="row")


def _current(events: Iterable[Event]) -> Iterator[dict[str, Any]]:
    """A correction has the time of what it corrects."""
    rewards: dict[str, dict[str, Any]] = {}
    for one in events:
        if one.kind == REWARD:
            rewards.setdefault(one.key, {"key": one.key, "at": one.at})["value"] = one.value
    return iter(rewards.values())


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
