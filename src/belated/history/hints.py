"""Hints at a flag that seems to be missing, from a log's names, codes and unused columns.

They only add warnings, and change no estimate.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from belated.core.errors import quote
from belated.history import duplicates, times
from belated.history.layout import Layout
from belated.history.rows import Rows
from belated.tables.names import listed, plain

_DISTINCT = 0.1  # the least share of distinct values in a column that names people or decisions
_NEARLY_ALL = 0.9  # the share at which a pattern is taken to be the rule, despite untidy rows
_FEWEST = 3  # matching rows that may still be a coincidence
_LAST_CONTACT = re.compile(r"(?i)last.?(?:seen|contact|visit|follow|known|alive)|censor")
_NAMES_PEOPLE = re.compile(
    r"(?i:(?:^|[^a-z])id$|uu?id|user|customer|client|visitor|e-?mail|patient|subj|person)|I[Dd]$"
)
_CENSORED = re.compile(r"(?i)(?:is.?)?(?:cnsr|censor(?:ed)?)")
_FINAL = re.compile(r"(?i)won\b|lost\b|close|cancel|refund|fail|reject|declin|expire|disqualif")
_KEY, _PAID = pl.col("key"), pl.col("paid")


def linking_column(others: pl.DataFrame, lost: pl.Series) -> str | None:
    """Return an unused column that ties each left-out row to one kept row, as an id would."""
    lost = lost[: len(others)]
    for column in _id_columns(others):
        kept = column.filter(~lost)
        linked = column.filter(lost).is_in(kept.implode())
        if kept.n_unique() > _NEARLY_ALL * len(kept) and linked.sum() > _NEARLY_ALL * len(linked):
            return column.name
    return None


def event_warnings(layout: Layout, codes: list[str]) -> Iterator[str]:
    """Yield a warning if --event may be inverted, or if `codes` that censor may be final."""
    if not layout.event:
        return
    if _CENSORED.fullmatch(layout.event):
        yield (
            f"A yes in {quote(layout.event)} was read as an outcome. If it means censored, give "
            f"the outcome's code, as in --event {shlex.quote(f'{layout.event}=0')}."
        )
    column = layout.event.rsplit("=", 1)[0]
    final = [*filter(_FINAL.search, codes)]
    if not final and (len(codes) > 1 or _FINAL.search(f"{column} {layout.outcome_at}")):
        final = codes
    if final and not layout.final_codes:
        code = shlex.quote(f"{column}={final[0] if len(final) == 1 else 'VALUE'}")
        yield (
            f"Rows in which {quote(column)} is {listed(final)} were read as unfinished, as if "
            "an outcome could still have come. If none can, as for a lost deal, the rates are too "
            f"high; add --never {code}."
        )


def missing_flag_warnings(
    choices: pl.DataFrame, reports: pl.DataFrame, layout: Layout, others: pl.DataFrame
) -> Iterator[str]:
    """Yield a warning for each flag that the unused columns suggest is missing."""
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
    yield from islice(
        chain(
            _fan_out_warnings(rows, choices, layout, others), _repeated_id_warnings(rows, others)
        ),
        1,
    )


def _fan_out_warnings(
    rows: pl.DataFrame, choices: pl.DataFrame, layout: Layout, others: pl.DataFrame
) -> Iterator[str]:
    """Yield a warning where a SQL join seems to have repeated decisions or outcomes."""
    keys = [(column, shlex.quote(column.name)) for column in _id_columns(others)]
    if layout.decided and not choices.select(times.is_bare("decided").all()).item():
        keys.append((rows["decided"], "COLUMN"))
    for column, name in keys:
        keyed = rows.with_columns(key=column).filter(pl.col("reason").is_null(), _KEY.is_not_null())
        if first := _repeated_decision(keyed):
            yield (
                f"Rows repeat a decision for each of its outcomes, from row {first}, and each was "
                f"counted as one, which raises the rates; add --id {name} or --subject {name}."
            )
        if column.dtype == pl.String and (first := _repeated_outcome(keyed)):
            yield (
                f"Rows repeat an outcome for each decision about one person, from row {first}, so "
                f"it was counted more than once; add --subject {name}."
            )


def _repeated_id_warnings(rows: pl.DataFrame, others: pl.DataFrame) -> Iterator[str]:
    """Yield a warning where people recur with the same action, as exposures do."""
    for column in _person_columns(others):
        keyed = rows.with_columns(key=column).filter(pl.col("reason").is_null())
        if len(kept := duplicates.keeping_their_action(duplicates.recurring(keyed), keyed)):
            yield (
                f"Rows repeat a value of {quote(column.name)} with the same action, from row "
                f"{kept.min()!r}, and each was counted as a decision; if they are one, add --id "
                f"{shlex.quote(column.name)}."
            )


def join_warnings(reports: pl.DataFrame, layout: Layout, rows: Rows) -> Iterator[str]:
    """Yield a warning if ids join different people, as when each file numbers its own rows."""
    if layout.outcomes is None or "subject" in reports:
        return
    ours, theirs = rows.context.others, rows.reports_others
    named = {plain(column.name): column for column in _person_columns(ours)}
    for other in theirs:
        if (own := named.get(plain(other.name))) is None:
            continue
        pairs = (
            reports.select("row", "decision")
            .join(pl.DataFrame({"row": rows.reports["row"][: len(other)], "key": other}), on="row")
            .join(
                pl.DataFrame({"decision": rows.context.rows[: len(own)], "own": own}), on="decision"
            )
            .filter(_KEY.is_in(own.implode()))
        )
        if 2 * len(apart := pairs.filter(pl.col("own") != _KEY)) > max(len(pairs), _FEWEST):
            yield (
                f"--id joins outcomes to decisions of another {quote(own.name)}, from row "
                f"{apart['row'].min()!r} of {rows.reports_path}. If each file numbers its own "
                f"rows, the rates are wrong; add --subject {shlex.quote(own.name)}."
            )
            return


def _person_columns(others: pl.DataFrame) -> Iterator[pl.Series]:
    return (column for column in _id_columns(others) if _NAMES_PEOPLE.search(column.name))


def _id_columns(others: pl.DataFrame) -> Iterator[pl.Series]:
    """Yield the columns that are filled and varied enough to be ids."""
    for column in others:
        if column.count() > _NEARLY_ALL * len(column) and (
            column.n_unique() > _DISTINCT * len(column)
        ):
            yield column


def _repeated_decision(rows: pl.DataFrame) -> int | None:
    """Return the first row that a join repeated for each of its outcomes, if there is one.

    Rows that are alike by chance do not all have outcomes, but those that a join made do.
    """
    alike = rows.filter(pl.struct("key", "choice").is_duplicated())
    if (
        _varies_without_outcome(rows)
        and len(alike) > _FEWEST
        and alike["paid"].sum() > _NEARLY_ALL * len(alike)
    ):
        return int(alike["row"][0])
    return None


def _repeated_outcome(rows: pl.DataFrame) -> int | None:
    """Return the first row whose outcome stands beside several of one person's decisions."""
    several = rows.filter(pl.col("choice").n_unique().over("key") > 1)
    paid = several.filter(_PAID, pl.col("moment").is_not_null())
    shared = paid.filter(pl.col("choice").n_unique().over("key", "moment") > 1)
    if _varies_without_outcome(rows) and len(shared) > max(_FEWEST, _NEARLY_ALL * len(paid)):
        return int(shared["row"][0])
    return None


def _varies_without_outcome(rows: pl.DataFrame) -> bool:
    """Say whether the key varies among the rows with no outcome, as a person's id would."""
    silent = rows.filter(~_PAID)["key"]
    return silent.n_unique() > max(_DISTINCT * len(silent), 1)
