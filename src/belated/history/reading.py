"""From a table of any shape to decisions and outcomes: read, merge repeats, join, and censor."""

import math

import polars as pl

from belated.history import cells, censoring, duplicates, hints, selection_bias, times
from belated.history.joining import joined_reports
from belated.history.layout import Layout
from belated.history.log import Log, Skipped
from belated.history.rows import Rows, read_rows
from belated.tables import Source
from belated.tables.dates import read_date
from belated.tables.names import listed

NEITHER = "not chosen by --decision-when or --outcome-when"
UNMATCHED = "outcomes that match no decision"

_KEPT = "row", "action", "decided", "id", "subject", "probability", "policies"
_DAYS, _EVENT, _DECISION = pl.col("days"), pl.col("event"), pl.col("decision")


def read_log(source: Source, layout: Layout, window: float | None = None) -> Log:
    """Read a log. An unreadable cell is an error, and an unusable row is counted.

    An outcome that is joined by subject matches no decision that is more than `window` days before.
    """
    rows = read_rows(source, layout)
    path, warnings = rows.context.path, list[str]()
    choices = _choices(rows, layout, warnings)
    reports = joined_reports(rows, choices, layout, warnings)
    as_of = censoring.as_of(choices, reports, layout)
    choices = choices.with_columns(reason=_reasons(choices, reports, layout, as_of))

    skipped = {NEITHER: Skipped.of(rows.neither)} if len(rows.neither) else {}
    skipped |= _by_reason(choices)
    warnings += selection_bias.check(choices, reports, layout, rows)
    warnings += hints.event_warnings(layout, rows.censoring_codes)
    warnings += hints.join_warnings(reports, layout, rows)
    warnings += hints.missing_flag_warnings(choices, reports, layout, rows.context.others)
    if layout.separate:
        skipped |= _by_reason(reports.with_columns(reason=pl.format("outcomes with {}", "fault")))
    reports = reports.filter(pl.col("fault").is_null())
    too_late = pl.col("by_subject") & ((window or math.inf) < _DAYS)
    strays = (_DECISION.is_null() | too_late | (_DAYS < 0)).fill_null(False)
    if len(unmatched := reports.filter(_EVENT, strays)):
        skipped[UNMATCHED] = Skipped.of(unmatched["row"])
        warnings += selection_bias.check_unmatched(unmatched, reports, choices, rows.reports_path)

    used = choices.filter(pl.col("reason").is_null())["decision"]
    decisions = choices.filter(pl.col("row").is_in(used.implode()))
    reports = reports.filter(~(_EVENT & strays), _DECISION.is_in(used.implode()))
    watched = censoring.follow_up_days(decisions, reports, choices, layout, warnings)
    decisions = decisions.select(*(name for name in _KEPT if name in choices), watched=watched)
    decisions, outcomes = censoring.censored(decisions, reports, as_of if layout.timed else None)
    if layout.context:
        # Only the rows that are used decide a column's kind: a row of units does not make it text.
        sheet = rows.context.where(rows.context.rows.is_in(decisions["row"].implode()))
        context = pl.DataFrame({name: cells.context_values(sheet, name) for name in layout.context})
        decisions = decisions.with_columns(context=context.to_struct())
    shape = layout.timed, layout.separate
    return Log(path, rows.total, decisions, outcomes, skipped, as_of, *shape, warnings)


def _choices(rows: Rows, layout: Layout, warnings: list[str]) -> pl.DataFrame:
    """Give each action one spelling, and each row its `decision`."""
    respelt = cells.respellings(rows.choices["action"])
    if respelt:
        rare, usual = listed([*respelt]), listed([*dict.fromkeys(respelt.values())])
        warnings.append(f"Read {rare} as {usual}; rename any that is an action of its own.")
    paid = pl.lit(False) if layout.separate else rows.reports["event"].fill_null(False)
    choices = rows.choices.with_columns(pl.col("action").replace(respelt), paid=paid)
    choices = duplicates.with_decision(choices, rows.context)
    warnings += duplicates.decision_warnings(choices)
    warnings += duplicates.subject_warnings(choices)
    return choices


def _reasons(
    choices: pl.DataFrame, reports: pl.DataFrame, layout: Layout, as_of: float | None
) -> pl.Series:
    """Return why each row is left out, if it is: the first reason that applies."""
    reasons = {"not chosen by --only": ~(pl.col("wanted") & pl.col("relevant"))}
    if layout.since:
        since = read_date(layout.since, "--since", layout.date_order)
        start = times.local("decided") if since.is_integer() else pl.col("decided")
        reasons["decided before --since"] = start < since
    if layout.as_of:
        reasons["decided after --as-of"] = pl.col("decided") > as_of
    reasons[selection_bias.NO_ACTION] = pl.col("action").is_null()
    if layout.decided:
        reasons[selection_bias.NO_DATE] = pl.col("decided").is_null()
    if layout.last_seen:
        reasons[selection_bias.SEEN_EARLY] = times.since_decision("seen") < 0
    kinds = pl.Enum([*reasons, *selection_bias.FAULTS])
    named = (pl.when(applies).then(pl.lit(reason, kinds)) for reason, applies in reasons.items())
    own = choices.select(pl.coalesce(named).alias("reason")).to_series()
    # A further row of a decision is left out along with it. A row that only follows up a subject
    # has no decision, and so no reason.
    places = choices["row"].search_sorted(choices["decision"].fill_null(choices["row"]))
    found = choices.select("row", reason=pl.when(_DECISION.is_not_null()).then(own[places]))
    if layout.separate or not reports["fault"].count():
        return found["reason"]
    faults = reports.drop_nulls("fault").select("row", pl.col("fault").cast(kinds))
    found = found.join(faults, on="row", how="left", maintain_order="left")
    return found["reason"].fill_null(found["fault"])


def _by_reason(rows: pl.DataFrame) -> dict[str, Skipped]:
    parts = rows.select("row", "reason").drop_nulls().sort("reason").partition_by("reason")
    return {part["reason"][0]: Skipped.of(part["row"]) for part in parts}
