"""Bring each report of what followed to its decision, and date it from there."""

import polars as pl

from belated.core.errors import quote
from belated.history import guard, joining, repeats, times
from belated.history.layout import Layout
from belated.history.rows import Rows

_DAYS, _EVENT, _DECISION = pl.col("days"), pl.col("event"), pl.col("decision")


def gathered(
    rows: Rows, choices: pl.DataFrame, layout: Layout, warnings: list[str]
) -> pl.DataFrame:
    """Return the reports that say anything, once each, with `decision`, `days` and any `fault`."""
    reports = rows.reports
    if not layout.separate:
        # They take from their rows what they need to be told apart, and joined if they must be.
        names = [name for name in ("id", "subject", *times.parts("decided")) if name in choices]
        continued = pl.col("action").is_null() & (pl.col("row") != _DECISION)
        reports = reports.hstack(
            choices.select(*names, "decision", "relevant", continued=continued)
        )
        reports = reports.filter(pl.col("relevant") | _DECISION.ne_missing(pl.col("row")))
    time = next((pl.col(name) for name in ("end", "days") if name in reports), None)
    by_time = time is not None and layout.value and not layout.event
    if by_time and len(undated := reports.filter(~_EVENT, pl.col("value") != 0)["row"]):
        warnings.append(
            f"Rows with an amount but no time for it were read as no outcome: "
            f"{len(undated):,}, from row {undated[0]} of {rows.reports_path}."
        )
    says = _EVENT.fill_null(False if layout.separate else ~_is_followed_up(reports))
    reports = _dated(reports.filter(says if time is None else says | time.is_not_null()), layout)

    outcomes = reports.filter(_EVENT)
    outcomes = repeats.distinct(outcomes, separate=layout.separate)
    warnings += repeats.about_outcomes(outcomes, rows.reports_path)
    reports = pl.concat([outcomes, reports.filter(~_EVENT.fill_null(False))], how="diagonal")
    leads = choices.filter("relevant", pl.col("row") == _DECISION)
    if layout.separate:
        reports = reports.with_columns(decision=pl.lit(None, choices["decision"].dtype))
        reports = _in_their_spelling(reports, leads, rows.reports_path, warnings)
    elif "subject" in reports and "id" not in reports and "end" in reports:
        # The row that a join put an outcome in is not evidence of whose it is.
        doubtful = _EVENT & (pl.col("shared") | (times.since_decision("end") < 0))
        doubtful &= pl.col("subject").is_not_null()
        reports = reports.with_columns(decision=pl.when(~doubtful.fill_null(False)).then(_DECISION))
    reports = joining.joined(reports, leads, rows.reports_path)
    return _aged(reports, choices, layout)


def _is_followed_up(reports: pl.DataFrame) -> pl.Expr:
    """Say where a blank flag is no fault, since further rows tell what became of the decision."""
    if not reports["event"].has_nulls():
        return pl.lit(False)
    further = _DECISION.is_null() | _DECISION.is_duplicated()
    return further | _DECISION.is_null().any().over("subject") if "subject" in reports else further


def _dated(reports: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Add `moment`, by which an outcome is known again, and `exact` if two cannot share one."""
    if "days" in reports and "decided" in reports:
        start, *rest = map(pl.col, times.parts("decided"))
        end = dict(zip(times.parts("end"), [start + _DAYS, *rest], strict=True))
        reports = reports.with_columns(**end)
    if "end" in reports:
        moment = pl.coalesce("end", *["days"] * ("days" in reports))
        return reports.with_columns(moment=moment.round(times.PLACES), exact=~times.is_bare("end"))
    moment = _DAYS if layout.duration else pl.lit(None, pl.Float64)
    return reports.with_columns(moment=moment, exact=False)


def _in_their_spelling(
    reports: pl.DataFrame, decisions: pl.DataFrame, path: str, warnings: list[str]
) -> pl.DataFrame:
    for key in (name for name in ("id", "subject") if name in reports):
        if respelt := joining.respelt(reports[key], decisions[key]):
            stray, known = next(iter(respelt.items()))
            warnings.append(
                f"{len(respelt):,} {key}s of {path} are spelt otherwise in the decisions, and were "
                f"joined all the same, as {quote(stray)} was to {quote(known)}."
            )
            reports = reports.with_columns(pl.col(key).replace(respelt))
    return reports


def _aged(reports: pl.DataFrame, choices: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Count each report's `days` from its decision, and give an unusable one its `fault`."""
    if "decided" in choices:
        places = choices["row"].search_sorted(reports["decision"].fill_null(choices["row"][0]))
        starts = choices.select(times.parts("decided"))[places]
        stayed = pl.col("decided").eq_missing(starts["decided"]) if "decided" in reports else True
        reports = reports.with_columns(stayed=stayed).with_columns(starts)
        reports = reports.with_columns(pl.when(_DECISION.is_not_null()).then("decided"))
    if layout.duration and "end" in reports:
        days = pl.when("stayed").then(_DAYS).otherwise(times.since_decision("end"))
    else:
        days = times.since_decision("end") if "end" in reports else _DAYS
    reports = reports.with_columns(days=days if layout.timed else 0.0)

    missing = guard.NO_DURATION if layout.duration else guard.NO_OUTCOME_DATE
    faults = {guard.NO_FLAG: _EVENT.is_null()}
    if layout.timed:
        faults[missing] = _EVENT & pl.col("moment").is_null()
    if layout.duration or not layout.separate:
        faults[guard.NEGATIVE if layout.duration else guard.EARLY] = _EVENT & (_DAYS < 0)
    named = (pl.when(applies).then(pl.lit(fault)) for fault, applies in faults.items())
    return reports.with_columns(fault=pl.coalesce(named)).sort("row")
