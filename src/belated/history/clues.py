"""What the columns that no flag names suggest about a log's shape. They change no number."""

import re
import shlex
from collections.abc import Iterator

import polars as pl

from belated.core.errors import quote
from belated.history import times
from belated.history.layout import Layout

_DISTINCT = 0.1  # of a column's cells, at the least, if it names people or decisions
_NEARLY_ALL = 0.9
_FEWEST = 3  # coincidences
_LAST_CONTACT = re.compile(r"(?i)last.?(?:seen|contact|visit|follow|known|alive)|censor")
_KEY, _PAID = pl.col("key"), pl.col("paid")


def linking(others: pl.DataFrame, lost: pl.Series) -> str | None:
    """Return a column in which each lost row has the value of one row that is kept."""
    lost = lost[: len(others)]
    for column in _keys(others):
        kept = column.filter(~lost)
        linked = column.filter(lost).is_in(kept.implode())
        if kept.n_unique() > _NEARLY_ALL * len(kept) and linked.sum() > _NEARLY_ALL * len(linked):
            return column.name
    return None


def about_others(
    choices: pl.DataFrame, reports: pl.DataFrame, layout: Layout, others: pl.DataFrame
) -> Iterator[str]:
    """Yield a warning for each flag that the log seems to need."""
    if layout.decided and layout.outcome_at and not (layout.last_seen or layout.event):
        for name in [*filter(_LAST_CONTACT.search, others.columns)][:1]:
            yield (
                f"Every row is taken to be watched until the log ends. If {quote(name)} is when "
                f"each was last seen, the rates are too low; add --last-seen {shlex.quote(name)}."
            )
    if layout.id or layout.subject or layout.separate:
        return
    chosen = [name for name in ("action", "decided") if name in choices]
    rows = choices.head(len(others) or len(choices)).select("row", "paid", "reason", *chosen)
    moments = reports.filter("event").select("row", "moment")
    rows = rows.join(moments, on="row", how="left", maintain_order="left")
    rows = rows.with_columns(choice=pl.struct(chosen).hash())
    if rows["paid"].sum() > _NEARLY_ALL * len(rows):
        return
    keys = [(column, shlex.quote(column.name)) for column in _keys(others)]
    if layout.decided and not choices.select(times.is_bare("decided").all()).item():
        keys.append((rows["decided"], "COLUMN"))
    for column, name in keys:
        keyed = rows.with_columns(key=column).filter(pl.col("reason").is_null(), _KEY.is_not_null())
        if first := _repeated_decision(keyed):
            yield (
                f"Rows repeat a decision for each of its outcomes, from row {first}, and each was "
                f"counted as one, which raises the rates; add --id {name} or --subject {name}."
            )
            return
        if column.dtype == pl.String and (first := _repeated_outcome(keyed)):
            yield (
                f"Rows repeat an outcome for each decision about one person, from row {first}, so "
                f"it was counted more than once; add --subject {name}."
            )
            return


def _keys(others: pl.DataFrame) -> Iterator[pl.Series]:
    """Yield the columns that are filled, and varied enough to be ids."""
    for column in others:
        if column.count() > _NEARLY_ALL * len(column) and (
            column.n_unique() > _DISTINCT * len(column)
        ):
            yield column


def _repeated_decision(rows: pl.DataFrame) -> int | None:
    """Rows that are alike by chance do not all have outcomes. Those that a join made do."""
    alike = rows.filter(pl.struct("key", "choice").is_duplicated())
    if (
        _has_silence(rows)
        and len(alike) > _FEWEST
        and alike["paid"].sum() > _NEARLY_ALL * len(alike)
    ):
        return int(alike["row"][0])
    return None


def _repeated_outcome(rows: pl.DataFrame) -> int | None:
    """After a join, a person with several decisions has each outcome beside all of them."""
    several = rows.filter(pl.col("choice").n_unique().over("key") > 1)
    paid = several.filter(_PAID, pl.col("moment").is_not_null())
    shared = paid.filter(pl.col("choice").n_unique().over("key", "moment") > 1)
    if _has_silence(rows) and len(shared) > max(_FEWEST, _NEARLY_ALL * len(paid)):
        return int(shared["row"][0])
    return None


def _has_silence(rows: pl.DataFrame) -> bool:
    """A column that varies only among the rows with outcomes describes those, and names nobody."""
    silent = rows.filter(~_PAID)["key"]
    return silent.n_unique() > max(_DISTINCT * len(silent), 1)
