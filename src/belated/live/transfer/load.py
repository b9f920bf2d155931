"""Load a log of past decisions into a learner: check all of it, then store what is new."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.history.diagnostics import log_warnings
from belated.history.layout import Layout
from belated.history.log import Log, Skipped
from belated.history.reading import read_log
from belated.history.spans import span
from belated.live.api.names import name_of
from belated.live.api.requests import Settings, parse
from belated.live.counts.counter import retired
from belated.live.engine import Engine
from belated.live.errors import RefusalError, StoreError, UnavailableError
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.rows import ActionSet
from belated.live.transfer import censoring
from belated.live.transfer.censoring import TOO_OLD
from belated.live.transfer.matching import Difference, credits_of, with_stored
from belated.live.transfer.rows import future_outcome_warnings, offered, prepared
from belated.live.writing.bulk import check_text
from belated.tables.dates import SECONDS_A_DAY


class Receipt(NamedTuple):
    """What an import did. `decisions`, `rewards` and `late` count only what it added."""

    name: str
    rows: int
    decisions: int
    known: int
    rewards: int
    late: int
    skipped: dict[str, Skipped]
    context: dict[str, str]
    warnings: list[str]


def load(
    address: StrPath,
    name: str,
    path: StrPath,
    layout: Layout,
    window: float | None = None,
    *,
    event_is_bad: bool = False,
    clock: Callable[[], float] = time.time,
    advance: Callable[[float], None] = lambda share: None,
) -> Receipt:
    """Import a log, and return what was added.

    `window` is in days, and `advance` is called with each share of the work that is done.
    """
    name = name_of("the learner's name", name)
    if window is None:
        window = _window_of(address, name)
    settings = parse(Settings, {"window": round(window * SECONDS_A_DAY, 6)})
    log, now = read_log(path, layout, window), clock() / SECONDS_A_DAY
    actions = offered(log)
    end = censoring.end_of(log, now, stated=bool(layout.as_of))
    rows = prepared(log, window, now, end, -1 if event_is_bad else 1)
    gap = censoring.gap_warning(rows, window, now, end, timed=log.timed)
    with Engine(address, clock=clock, housekeeping=False) as engine:
        held = EventLog.find(engine.database, name) if name in engine.names() else None
        if held and not math.isclose(held.settings.window, settings.window):
            raise BelatedError(
                f"the learner {quote(name)} has a window of "
                f"{span(held.settings.window / SECONDS_A_DAY)}, not {span(window)}; "
                "leave out --window"
            )
        rows = with_stored(_within_retention(rows, held, clock()), held, log.path)
        reasons = rows["left_out"].unique().cast(pl.String).sort()
        if not (reasons.has_nulls() or TOO_OLD in reasons or rows["held_at"].count()):
            raise BelatedError(
                f"no row of {log.path} can be imported ({'; '.join(reasons)}); check its dates, "
                "use a shorter window, or give --as-of if it holds every outcome up to a later date"
            )
        for texts in (rows["request"], rows["slot"]):
            check_text(engine.database, texts, lambda at: f"{log.path}, row {rows['row'][at]}")
        if not held:
            engine.open(name, settings)
        difference = Difference(ActionSet(actions), clock(), log.separate, credits_of(rows, held))
        counts = Counter[str]()
        expected = max(rows["held_at"].null_count(), 1)
        try:
            for answers in engine.append(name, difference.entries(rows)):
                chunk = Counter(one if isinstance(one, str) else "decided" for one in answers)
                counts += chunk
                advance(chunk["decided"] / expected)
        except RefusalError as error:
            raise BelatedError(f"the import stopped: {error}. Run it again to finish it") from None
    warnings = [*filter(None, [gap]), *log_warnings(log), *future_outcome_warnings(log, now)]
    warnings += _rate_warnings(log, rows, window)
    if difference.changed:
        warnings.append(
            f"Outcomes whose amount differs from the reward already stored were not changed: "
            f"{difference.changed:,}. Correct one by sending its reward with replace."
        )
    skipped = {why: Skipped.of(pl.Series(numbers)) for why, numbers in difference.left_out.items()}
    totals = log.rows, counts["decided"], difference.known, counts["counted"], counts["late"]
    return Receipt(name, *totals, log.skipped | skipped, log.kinds, warnings)


def _rate_warnings(log: Log, rows: pl.DataFrame, window: float) -> Iterator[str]:
    """Yield a warning if the imported rows would teach the learner a rate of 0 or of 100%."""
    soonest = pl.col("rewards").list.first().struct.field("age") / SECONDS_A_DAY
    paid = rows.filter(pl.col("left_out").is_null()).select((soonest <= window).fill_null(False))
    if len(paid) and not paid.to_series().any():
        yield (
            f"No imported decision has a reward within {span(window)}, so the learner will take "
            "every action to earn nothing. If the log has outcomes, check the flags that name them."
        )
    elif len(paid) and paid.to_series().all() and not log.decisions["event"].all():
        yield (
            "Every imported decision has a reward, since those without one were left out; if "
            "their durations are placeholders, name them with --never."
        )


def find_settings(address: StrPath, name: str) -> Settings | None:
    """Return a learner's settings, or None if there is no such learner. Nothing is created."""
    name = name_of("the learner's name", name)
    try:
        return _settings_of(address, name)
    except (StoreError, UnavailableError):
        raise
    except BelatedError:
        return None


def _settings_of(address: StrPath, name: str) -> Settings:
    with Database(address, create=False) as database:
        return EventLog.find(database, name).settings


def _window_of(address: StrPath, name: str) -> float:
    try:
        return _settings_of(address, name).window / SECONDS_A_DAY
    except (StoreError, UnavailableError):
        raise
    except BelatedError as error:
        raise BelatedError(f"{error}. To start a new learner, add --window, such as 30d") from None


def _within_retention(rows: pl.DataFrame, log: EventLog | None, now: float) -> pl.DataFrame:
    """Leave out the rows that retention would delete, or may have counted already."""
    if log is None:
        return rows
    with log.reading() as transaction:
        counted = max(retired(transaction, log.learner).traffic.span, default=-math.inf)
    old = (pl.col("at") < now - (log.settings.retention or math.inf)) | (pl.col("at") <= counted)
    reason = pl.lit(TOO_OLD, rows["left_out"].dtype)
    return rows.with_columns(left_out=pl.when(old).then(reason).otherwise("left_out"))
