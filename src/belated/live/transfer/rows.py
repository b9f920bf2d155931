"""Turn a log into checked rows that are ready to store, each named after its content."""

import hashlib
import json
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import cells
from belated.history.log import Log
from belated.live.entries import stored_request
from belated.live.errors import RefusalError
from belated.live.facts import facts
from belated.live.fields import LAST_MOMENT, NAME
from belated.live.requests import MOST_ACTIONS, Decide, Reward, parse
from belated.live.transfer.censoring import judged
from belated.tables.names import listed, plain
from belated.tables.spelling import SECONDS_A_DAY

PREFIX = "log-"
_DIGEST = 12  # bytes: a billion rows collide with a chance under 1e-11


def offered(log: Log) -> list[str]:
    """Return the actions that every row is taken to have chosen among."""
    actions = log.decisions["action"].unique().sort()
    if not len(actions):
        raise BelatedError(
            f"every row of {log.path} was left out ({', '.join(log.skipped)}); check the flags"
        )
    if len(actions) > MOST_ACTIONS:
        raise BelatedError(
            f"{log.path} has {len(actions):,} actions, and a learner takes {MOST_ACTIONS:,}; "
            "check --action, or choose some with --only"
        )
    return actions.to_list()


def prepared(log: Log, window: float, now: float, end: float | None, sign: int) -> pl.DataFrame:
    """Return rows by time, with `stem`, `request`, `left_out`, `at` and `age` in seconds.

    Rows that differ only in their outcomes share a `stem`, and are adjacent. Times given are days.
    """
    rows, value = log.decisions, pl.col("value")
    at = pl.col("decided") if end is not None else pl.lit(now - window - 1 / SECONDS_A_DAY)
    rows = rows.with_columns(at=(at * SECONDS_A_DAY).round(3))
    rows = rows.with_columns(stem=_stems(rows), value=value if "value" in rows else 1.0)
    _check(log, rows)
    rows = rows.with_columns(request=_requests(log, rows))
    outcome = pl.format("{} {}", "stem", (pl.col("days").fill_null(0) * SECONDS_A_DAY).round())
    rows = rows.sort("value").with_columns(luck=outcome)
    draw = pl.when("event").then(
        pl.format("{} {}", "luck", pl.col("luck").cum_count().over("luck") - 1)
    )
    luck = [one and int(_digest(one), 16) / 256**_DIGEST for one in rows.select(draw).to_series()]
    rows = rows.with_columns(luck=pl.Series(luck, dtype=pl.Float64))
    age = (pl.col("days") * SECONDS_A_DAY).round(3)
    mean = value.filter("event").mean()
    rows = judged(rows, window, now, end).with_columns(
        age=pl.when("event", pl.col("at") + age <= now * SECONDS_A_DAY).then(age),
        value=sign * pl.coalesce(value, mean.over("action"), mean),
        guessed=pl.col("event") & value.is_null(),
    )
    if rows.select((pl.col("event") & value.is_null()).any()).item():
        raise BelatedError(f"no outcome in {log.path} has an amount; check --value, or omit it")
    second = pl.col("at").floor()
    return rows.sort(second, "stem", "guessed", "age", "value", nulls_last=True)


def kinds(log: Log) -> dict[str, str]:
    """Say how each column of context was read."""
    words: dict[Any, str] = {pl.Boolean: "booleans", pl.Float64: "numbers", pl.String: "text"}
    return {column.name: words[column.dtype] for column in _context(log)}


def about_cells(log: Log, rows: pl.DataFrame) -> Iterator[str]:
    """Yield a sentence for each way in which cells were not taken as they stand."""
    yield from log.about_spellings()
    for column in _context(log):
        if column.dtype == pl.String:
            if rare := list(cells.respellings(column)):
                yield (
                    f"Context {quote(column.name)} has other spellings of {listed(rare)}; "
                    "each spelling is learned as a value of its own."
                )
            odd = column.is_not_null() & ~cells.are_numbers(column)
            if 0 < odd.sum() < column.count() / 2:
                yield (
                    f"Context {quote(column.name)} is mostly numbers, but was read as text because "
                    f"row {log.decisions['row'].filter(odd)[0]} has {quote(column.filter(odd)[0])}."
                )
    kept = rows.filter(pl.col("left_out").is_null())
    ahead = pl.col("event") & pl.col("age").is_null() & pl.lit("decided" in rows)
    for which, what in (
        (pl.col("guessed"), "with no amount were given their action's mean"),
        (ahead, "dated in the future were not stored"),
    ):
        if len(found := kept.filter(which)["row"].sort()):
            yield f"Outcomes {what}: {len(found):,}, from row {found[0]}."


def _context(log: Log) -> list[pl.Series]:
    rows = log.decisions
    return rows["context"].struct.unnest().get_columns() if "context" in rows else []


def _stems(rows: pl.DataFrame) -> pl.Series:
    """Name rows by what was known when deciding, less what saving a file again can change."""
    if "id" in rows:
        return rows["id"]
    parts = [cells.folded(rows["action"])]
    if "decided" in rows:
        parts.append(rows["at"].floor().cast(pl.Int64))
    if "subject" in rows:
        parts.append(rows["subject"])
    if "context" in rows:
        known = rows["context"].struct.unnest()
        known = known.select(known[name] for name in sorted(known.columns, key=plain))
        known = known.with_columns(pl.col(pl.Float64).round_sig_figs(12))
        parts += [cells.folded(one) if one.dtype == pl.String else one for one in known]
    table = pl.DataFrame({str(place): part for place, part in enumerate(parts)})
    return PREFIX + pl.Series([_digest(json.dumps(row)) for row in table.iter_rows()])


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST).hexdigest()


def _check(log: Log, rows: pl.DataFrame) -> None:
    if "id" in rows:
        if len(blank := rows.filter(pl.col("id").is_null())):
            raise BelatedError(f"{log.path}, row {blank['row'][0]} has no id; give it one")
        if len(again := rows.filter(~pl.col("id").is_first_distinct())):
            raise BelatedError(
                f"{log.path}, row {again['row'][0]} repeats the id {quote(again['id'][0])}; "
                "give each decision its own, or use --subject for a column of people"
            )
    names = [name for name in ("id", "subject") if name in rows]
    doubtful = [~pl.col(name).str.contains(f"^{NAME}$") for name in names]
    doubtful += [pl.col("action").is_first_distinct(), ~pl.col("at").is_between(0, LAST_MOMENT)]
    for row in rows.filter(pl.any_horizontal(doubtful)).iter_rows(named=True):
        try:
            parse(Decide, {"actions": [row["action"]]} | {name: row[name] for name in names})
            parse(Reward, {"value": 0, "at": row["at"]})
        except RefusalError as error:
            raise BelatedError(f"{log.path}, row {row['row']}: {error}") from None


def _requests(log: Log, rows: pl.DataFrame) -> pl.Series:
    """Check each row's context, and return its request as the log keeps it."""
    contexts: Any = (
        rows["context"].struct.unnest().iter_rows(named=True) if "context" in rows else repeat({})
    )
    subjects: Any = rows["subject"] if "subject" in rows else repeat(None)
    texts: list[str] = []
    try:
        for action, context, subject in zip(rows["action"], contexts, subjects, strict=False):
            texts.append(stored_request(facts(context), subject, None, None, action))
    except ValueError as error:
        raise BelatedError(f"{log.path}, row {rows['row'][len(texts)]}: context {error}") from None
    return pl.Series(texts, dtype=pl.String)
