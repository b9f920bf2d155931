"""Find the decision that each report is about: by id if it names one, and else by subject."""

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import times

_GROUPED = r"^[1-9]\d{0,2}(?:[,.'’\s]\d{3})+$"  # a number with thousands separators
_DAY_END = 1 - 10.0**-times.PLACES


def respelt(keys: pl.Series, known: pl.Series) -> dict[str, str]:
    """Map each unknown key to the one known key that it is, but for case or a number's format.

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


def joined(reports: pl.DataFrame, decisions: pl.DataFrame, path: str) -> pl.DataFrame:
    """Fill in the reports' `decision` where it is null, and mark those joined `by_subject`."""
    if "id" in reports:
        reports = _filled(reports, _by_id(_open(reports, "id"), decisions))
    reports = reports.with_columns(by_subject=pl.col("decision").is_null())
    if "subject" in reports and len(some := _open(reports, "subject")):
        theirs = decisions.select("decision", "subject", r"^decided.*$")
        theirs = theirs.filter(pl.col("subject").is_in(some["subject"].implode()))
        found = _latest(some, theirs) if "end" in some else _only(some, theirs, path)
        reports = _filled(reports, found)
    return reports


def _open(reports: pl.DataFrame, key: str) -> pl.DataFrame:
    return reports.filter(pl.col("decision").is_null(), pl.col(key).is_not_null())


def _filled(reports: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    return reports.update(found.select("row", "decision"), on="row")


def _by_id(reports: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    theirs = decisions.filter(pl.col("id").is_in(reports["id"].implode()))
    found = reports.drop("decision").join(theirs, on="id", suffix="_theirs")
    if "subject_theirs" in found:  # else the two tables' ids number different things
        found = found.filter((pl.col("subject") == pl.col("subject_theirs")).fill_null(True))
    return found


def _latest(reports: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """Compare instants, or what the clocks showed where either time is a bare date."""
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
    if len(several := decisions.filter(pl.col("subject").is_duplicated())):
        raise BelatedError(
            f"{path}: the subject {quote(several['subject'][0])} has several decisions, and an "
            "outcome with no date could be any one's; add --decided and --outcome-at, or use --id"
        )
    return reports.drop("decision").join(decisions.select("subject", "decision"), on="subject")
