"""Join each report of an outcome or last contact to its decision, and date it from there."""

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import duplicates, selection_bias, times
from belated.history.layout import Layout
from belated.history.rows import Rows

_DAYS, _EVENT, _DECISION = pl.col("days"), pl.col("event"), pl.col("decision")

_GROUPED = r"^[1-9]\d{0,2}(?:[,.'’\s]\d{3})+$"  # a number with thousands separators
_DAY_END = 1 - 10.0**-times.PLACES


def joined_reports(
    rows: Rows, choices: pl.DataFrame, layout: Layout, warnings: list[str]
) -> pl.DataFrame:
    """Return the informative reports, once each, with `decision`, `days` and any `fault`."""
    reports = rows.reports
    if not layout.separate:
        # A report shares its row with a decision, and takes the keys and times of that row.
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
    informative = _EVENT.fill_null(False if layout.separate else ~_is_followed_up(reports))
    reports = _dated(
        reports.filter(informative if time is None else informative | time.is_not_null()), layout
    )

    outcomes = reports.filter(_EVENT)
    outcomes = duplicates.distinct(outcomes, separate=layout.separate)
    warnings += duplicates.outcome_warnings(outcomes, rows.reports_path)
    reports = pl.concat([outcomes, reports.filter(~_EVENT.fill_null(False))], how="diagonal")
    leads = choices.filter("relevant", pl.col("row") == _DECISION)
    if layout.separate:
        reports = reports.with_columns(decision=pl.lit(None, choices["decision"].dtype))
        reports = _with_decisions_spelling(reports, leads, rows.reports_path, warnings)
    elif "subject" in reports and "id" not in reports and "end" in reports:
        # An outcome that a SQL join repeated may not belong to its own row's decision.
        doubtful = _EVENT & (pl.col("shared") | (times.since_decision("end") < 0))
        doubtful &= pl.col("subject").is_not_null()
        reports = reports.with_columns(decision=pl.when(~doubtful.fill_null(False)).then(_DECISION))
    reports = _joined(reports, leads, rows.reports_path)
    return _with_days(reports, choices, layout)


def _is_followed_up(reports: pl.DataFrame) -> pl.Expr:
    """Say where a blank event flag is no fault, because further rows give the outcome."""
    if not reports["event"].has_nulls():
        return pl.lit(False)
    further = _DECISION.is_null() | _DECISION.is_duplicated()
    return further | _DECISION.is_null().any().over("subject") if "subject" in reports else further


def _dated(reports: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Add `moment`, which identifies an outcome, and `exact` if it includes a time of day."""
    if "days" in reports and "decided" in reports:
        start, *rest = map(pl.col, times.parts("decided"))
        end = dict(zip(times.parts("end"), [start + _DAYS, *rest], strict=True))
        reports = reports.with_columns(**end)
    if "end" in reports:
        moment = pl.coalesce("end", *["days"] * ("days" in reports))
        return reports.with_columns(moment=moment.round(times.PLACES), exact=~times.is_bare("end"))
    moment = _DAYS if layout.duration else pl.lit(None, pl.Float64)
    return reports.with_columns(moment=moment, exact=False)


def _with_decisions_spelling(
    reports: pl.DataFrame, decisions: pl.DataFrame, path: str, warnings: list[str]
) -> pl.DataFrame:
    """Respell the reports' keys as the decisions spell them, and warn of any change."""
    for key in (name for name in ("id", "subject") if name in reports):
        if respelt := _respelt_keys(reports[key], decisions[key]):
            stray, known = next(iter(respelt.items()))
            warnings.append(
                f"{len(respelt):,} {key}s of {path} are spelt otherwise in the decisions, and were "
                f"joined all the same, as {quote(stray)} was to {quote(known)}."
            )
            reports = reports.with_columns(pl.col(key).replace(respelt))
    return reports


def _with_days(reports: pl.DataFrame, choices: pl.DataFrame, layout: Layout) -> pl.DataFrame:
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

    missing = selection_bias.NO_DURATION if layout.duration else selection_bias.NO_OUTCOME_DATE
    faults = {selection_bias.NO_FLAG: _EVENT.is_null()}
    if layout.timed:
        faults[missing] = _EVENT & pl.col("moment").is_null()
    if layout.duration or not layout.separate:
        faults[selection_bias.NEGATIVE if layout.duration else selection_bias.EARLY] = _EVENT & (
            _DAYS < 0
        )
    named = (pl.when(applies).then(pl.lit(fault)) for fault, applies in faults.items())
    return reports.with_columns(fault=pl.coalesce(named)).sort("row")


def _respelt_keys(keys: pl.Series, known: pl.Series) -> dict[str, str]:
    """Map each unknown key to the one known key that differs only in case or number format.

    Two programs that export the same people often write them differently.
    """
    keys = keys.drop_nulls().unique()
    keys = keys.filter(~keys.is_in(known.filter(known.is_in(keys.implode())).implode()))
    if not len(keys):
        return {}
    text = pl.first().str.to_lowercase()
    text = (
        pl.when(text.str.contains(_GROUPED)).then(text.str.replace_all(r"\D", "")).otherwise(text)
    )
    loose = text.str.replace(r"^0*(\d+?)(?:[.,]0+)?$", "$1").alias("loose")
    strays = keys.to_frame("stray").with_columns(loose)
    near = known.to_frame("known").lazy().filter(loose.is_in(strays["loose"].implode()))
    found = near.unique().with_columns(loose).collect(engine="streaming")
    found = strays.join(found.filter(pl.col("loose").is_unique()), on="loose").sort("stray")
    return dict(found.select("stray", "known").rows())


def _joined(reports: pl.DataFrame, decisions: pl.DataFrame, path: str) -> pl.DataFrame:
    """Fill in the reports' null `decision`, by id and then by subject, and add `by_subject`."""
    if "id" in reports:
        reports = _with_decisions(reports, _by_id(_unjoined(reports, "id"), decisions))
    reports = reports.with_columns(by_subject=pl.col("decision").is_null())
    if "subject" in reports and len(some := _unjoined(reports, "subject")):
        theirs = decisions.select("decision", "subject", r"^decided.*$")
        theirs = theirs.filter(pl.col("subject").is_in(some["subject"].implode()))
        found = _latest(some, theirs) if "end" in some else _only(some, theirs, path)
        reports = _with_decisions(reports, found)
    return reports


def _unjoined(reports: pl.DataFrame, key: str) -> pl.DataFrame:
    return reports.filter(pl.col("decision").is_null(), pl.col(key).is_not_null())


def _with_decisions(reports: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    return reports.update(found.select("row", "decision"), on="row")


def _by_id(reports: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    theirs = decisions.filter(pl.col("id").is_in(reports["id"].implode()))
    found = reports.drop("decision").join(theirs, on="id", suffix="_theirs")
    if "subject_theirs" in found:  # else the two tables' ids number different things
        found = found.filter((pl.col("subject") == pl.col("subject_theirs")).fill_null(True))
    return found


def _latest(reports: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """Join each report to its subject's latest earlier decision.

    Times are compared as instants, or as local clock times where either is a date with no time.
    """
    by_clock = times.is_bare("end") | decisions["decided_bare"].all()
    reach = times.local("end") + pl.when(times.is_bare("end")).then(_DAY_END).otherwise(0)
    ways = [
        (reports.filter(by_clock), reach, times.local("decided")),
        (reports.filter(~by_clock), pl.col("end"), pl.col("decided")),
    ]
    return pl.concat(
        _in_order(some, end, "row").join_asof(
            _in_order(decisions, start, "decision"), on="when", by="subject", check_sortedness=False
        )
        for some, end, start in ways
        if len(some)
    )


def _in_order(rows: pl.DataFrame, time: pl.Expr, name: str) -> pl.DataFrame:
    # Hashes join in half the memory of text, and a false match has a chance under one in a million.
    timed = rows.select(name, pl.col("subject").hash(), when=time.round(times.PLACES))
    return timed.drop_nulls().sort("when", name)


def _only(reports: pl.DataFrame, decisions: pl.DataFrame, path: str) -> pl.DataFrame:
    """Join each undated report to its subject's decision, of which there must be only one."""
    if len(several := decisions.filter(pl.col("subject").is_duplicated())):
        raise BelatedError(
            f"{path}: the subject {quote(several['subject'][0])} has several decisions, and an "
            "outcome with no date could be any one's; add --decided and --outcome-at, or use --id"
        )
    return reports.drop("decision").join(decisions.select("subject", "decision"), on="subject")
