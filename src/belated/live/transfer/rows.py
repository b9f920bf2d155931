"""Turn a log into checked rows that are ready to store, each with an id made from its content."""

import hashlib
import json
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import polars as pl

from belated.core.errors import BelatedError
from belated.history import cells
from belated.history.log import Log
from belated.live.api.contexts import checked_context
from belated.live.api.fields import LAST_MOMENT
from belated.live.api.names import MOST_ACTIONS
from belated.live.api.requests import Decide, Reward, parse
from belated.live.errors import RefusalError
from belated.live.rules.entries import stored_request
from belated.live.transfer.censoring import with_left_out
from belated.tables.dates import SECONDS_A_DAY
from belated.tables.names import plain

PREFIX = "log-"  # starts the ids and reward keys that an import makes up
_PLAIN_ID = r"^[ -\-/-~][ -~]{0,255}$"  # surely an id. Others are checked one by one
_SLICE = 100_000  # rows that are Python objects at once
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
    """Return the rows in order of time, ready to be compared with the learner's.

    They gain `slot` (the id to store the decision under), `request`, `left_out`, `at` and
    `rewards`. Rows that differ only in their outcomes are adjacent, and share a `stem` (the hash in
    their ids) and the group number `alike`. The times given are in days, and those returned are in
    seconds.
    """
    at = pl.col("decided") if end is not None else pl.lit(now - window - 1 / SECONDS_A_DAY)
    rows = log.decisions.with_columns(at=(at * SECONDS_A_DAY).round(3))
    _check(log, rows)
    parts = [
        part.select(stem=_stems(part), request=_requests(log.path, part))
        for part in rows.iter_slices(_SLICE)
    ]
    rows = rows.drop("context", "watched", strict=False).hstack(pl.concat(parts))
    rewards = _rewards(log, rows, now, sign)
    rows = rows.join(rewards, on="row", how="left", maintain_order="left")
    rows = with_left_out(rows.with_columns(draw=_draws(rows)), window, now, end, timed=log.timed)
    rows = rows.drop("draw", "days", "event").sort(pl.col("at").floor(), "stem", "row")
    rows = rows.with_columns(alike=pl.col("stem").rle_id())
    place = pl.int_range(pl.len())
    number = (
        1 + place - pl.when(pl.col("alike").diff().fill_null(1) != 0).then(place).forward_fill()
    )
    return rows.with_columns(slot="id" if "id" in rows else pl.format("{}-{}", "stem", number))


def _rewards(log: Log, rows: pl.DataFrame, now: float, sign: int) -> pl.DataFrame:
    """Return each decision's outcomes that have come by now, keyed by the outcome's time."""
    outcomes = log.amounts()
    if outcomes["value"].has_nulls():
        raise BelatedError(f"no outcome in {log.path} has an amount; check --value, or omit it")
    moment = (pl.col("moment") * SECONDS_A_DAY * 1000).round().cast(pl.Int64).fill_null(0)
    outcomes = outcomes.with_columns(
        at=rows["at"][rows["row"].search_sorted(outcomes["decision"])],
        age=(pl.col("days") * SECONDS_A_DAY).round(3),
        value=sign * pl.col("value"),
        key=PREFIX + moment.cast(pl.String),
    )
    come = outcomes.filter(pl.col("at") + pl.col("age") <= now * SECONDS_A_DAY)
    rewards = pl.struct("age", "value", "key", "guessed", "by_subject")
    return come.group_by(row="decision").agg(rewards=rewards)


def _draws(rows: pl.DataFrame) -> pl.Series:
    """Return a uniform draw for each row with an outcome, from a hash of the row's content."""
    amount = pl.col("rewards").list.first().struct.field("value").abs()
    paid = rows.with_row_index("place").filter("event").sort(amount)
    outcome = pl.format("{} {}", "stem", (pl.col("days") * SECONDS_A_DAY).round())
    paid = paid.select("place", outcome=outcome)
    texts = paid.select(pl.format("{} {}", "outcome", pl.int_range(pl.len()).over("outcome")))
    draws = [int(_digest(text), 16) / 256**_DIGEST for text in texts.to_series()]
    return pl.repeat(0.0, len(rows), eager=True).scatter(paid["place"], draws)


def future_outcome_warnings(log: Log, now: float) -> Iterator[str]:
    """Yield a warning if some outcomes were not stored because they are dated in the future."""
    if "decided" in log.decisions:
        decided = log.beside_outcomes("decided")
        ahead = (decided <= now) & (decided + log.outcomes["days"] > now)
        if len(found := log.outcomes["row"].filter(ahead).sort()):
            yield (
                f"Outcomes dated in the future were not stored: {len(found):,}, "
                f"from row {found[0]}."
            )


def _stems(rows: pl.DataFrame) -> pl.Series:
    """Return each row's id, or else a hash of what was known when deciding.

    The hash ignores what saving a file again can change, such as case and the last digits of a
    float.
    """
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
    """Refuse a row whose id, subject, action or time a live call could not have."""
    if "id" in rows and len(blank := rows.filter(pl.col("id").is_null())):
        raise BelatedError(f"{log.path}, row {blank['row'][0]} has no id; give it one")
    names = [name for name in ("id", "subject") if name in rows]
    doubtful = [~pl.col(name).str.contains(_PLAIN_ID) for name in names]
    doubtful += [pl.col("action").is_first_distinct(), ~pl.col("at").is_between(0, LAST_MOMENT)]
    for row in rows.filter(pl.any_horizontal(doubtful)).iter_rows(named=True):
        try:
            parse(Decide, {"actions": [row["action"]]} | {name: row[name] for name in names})
            parse(Reward, {"value": 0, "at": row["at"]})
        except RefusalError as error:
            raise BelatedError(f"{log.path}, row {row['row']}: {error}") from None


def _requests(path: str, rows: pl.DataFrame) -> pl.Series:
    """Check each row's context, and return its request as the log keeps it."""
    contexts: Any = (
        rows["context"].struct.unnest().iter_rows(named=True) if "context" in rows else repeat({})
    )
    subjects: Any = rows["subject"] if "subject" in rows else repeat(None)
    texts: list[str] = []
    try:
        for action, context, subject in zip(rows["action"], contexts, subjects, strict=False):
            texts.append(stored_request(checked_context(context), subject, None, None, action))
    except ValueError as error:
        raise BelatedError(f"{path}, row {rows['row'][len(texts)]}: context {error}") from None
    return pl.Series(texts, dtype=pl.String)
