"""Check that leaving out unusable rows does not bias a rate, and name a flag to read them."""

import math
import shlex
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import hints
from belated.history.layout import Layout
from belated.history.log import Skipped
from belated.history.rows import Rows
from belated.history.spans import unit_days
from belated.tables.dates import written

NO_ACTION, NO_DATE, SEEN_EARLY = "no action", "no decision date", "last contact before decision"
NO_DURATION, NO_OUTCOME_DATE, NO_FLAG = "no duration", "no outcome date", "no event flag"
NEGATIVE, EARLY = "negative duration", "outcome before decision"
FAULTS = NO_DURATION, NO_OUTCOME_DATE, NEGATIVE, EARLY, NO_FLAG

# A group's share of left-out rows may exceed the rest's by this much before the command stops.
# Losing a share of the outcomes, and none of the other rows, lowers a small rate by that share.
_ERROR_GAP = 0.1
_WARNING_GAP = 0.02  # the same excess, from which there is a warning
_Z = 3.0  # standard errors that the excess must reach, so that random losses stop nothing
_FEWEST = 5  # left-out rows; a handful are typing slips, which the output lists anyway
_MANY = 0.05  # share of the rows left out that brings a warning; fewer move a rate only a little
_MOST_NAMED = 10  # actions, in an example of --only
_LOST = pl.col("reason").is_not_null()


class _Group(NamedTuple):
    """A group of rows, with how many of them and of the other rows are left out."""

    name: str
    member: pl.Expr
    rows: int
    lost: int
    other_rows: int
    other_lost: int

    @property
    def excess(self) -> float:
        return self.lost / self.rows - self.other_lost / max(self.other_rows, 1)

    @property
    def is_significant(self) -> bool:
        share = (self.lost + self.other_lost) / (self.rows + self.other_rows)
        error = math.sqrt(share * (1 - share) * (1 / self.rows + 1 / max(self.other_rows, 1)))
        return self.lost >= _FEWEST and self.other_rows > 0 and self.excess > _Z * error


def check(choices: pl.DataFrame, reports: pl.DataFrame, layout: Layout, rows: Rows) -> list[str]:
    """Raise if far more rows are left out of one group than of the rest. Return warnings.

    The groups are the rows with an outcome, those without, and each action's.
    """
    path, warnings = rows.context.path, list[str]()
    if layout.separate:
        paid = pl.col("decision").is_in(reports.filter("event")["decision"].implode())
        choices = choices.with_columns(paid=paid.fill_null(False))
        warnings += _check_outcome_rows(reports, layout, rows.reports_path)
        warnings += _keyless_warnings(choices, reports)
    by_flag = [one for one in choices["reason"].unique().drop_nulls() if "--" in one]
    choices = choices.with_columns(meant=pl.col("reason").is_in(by_flag).fill_null(False))
    table = choices.select("row", "action", "paid", "reason", "meant").filter(~pl.col("meant"))
    if not table["reason"].count():
        return warnings

    def remedy(reason: str) -> str:
        return _remedy(reason, choices, reports.filter(pl.col("fault") == reason), layout, rows)

    early = table.filter(pl.col("reason").is_in([EARLY, NEGATIVE]))
    if table["paid"].all() and len(early) >= max(_ERROR_GAP * len(table), _FEWEST):
        reason = early["reason"][0]  # no row without an outcome is left to compare with
        raise BelatedError(
            f"{path}: {len(early):,} of the {len(table):,} rows cannot be used ({reason}, from row "
            f"{early['row'][0]}), and all the rest have an outcome; {remedy(reason)}"
        )
    if groups := [
        group for group in _groups(table) if group.is_significant and group.excess >= _WARNING_GAP
    ]:
        worst = max(groups, key=lambda group: group.excess)
        lost = table.filter(worst.member, _LOST)
        reason = lost["reason"].mode().sort()[0]
        first = lost.filter(pl.col("reason") == reason)["row"]
        others = f"{worst.other_lost:,} of the other {worst.other_rows:,}"
        facts = (
            f"{worst.lost:,} of the {worst.rows:,} rows {worst.name} cannot be used, against "
            f"{others}, and leaving them out biases the rates ({reason}, from row {first[0]})"
        )
        if worst.excess >= _ERROR_GAP:
            raise BelatedError(f"{path}: {facts}; {remedy(reason)}")
        return [*warnings, f"{facts}; {remedy(reason)}."]
    counts = table.drop_nulls("reason")["reason"].value_counts().sort("reason")
    return warnings + [
        f"Many rows were left out ({reason}), and if they fared otherwise, rates are off; "
        f"{remedy(reason)}."
        for reason, count in counts.rows()
        if count > _MANY * table["reason"].null_count()
    ]


def _groups(table: pl.DataFrame) -> Iterator[_Group]:
    """Yield the rows with an outcome, those without, and each action's, where several are lost."""
    for column in ("paid", "action"):
        counts = table.drop_nulls(column).group_by(column).agg(rows=pl.len(), lost=_LOST.sum())
        rows, lost = int(counts["rows"].sum()), int(counts["lost"].sum())
        for key, own, own_lost in counts.filter(pl.col("lost") >= _FEWEST).sort(column).rows():
            side = f"with {'an' if key else 'no'} outcome"
            name = side if column == "paid" else f"of the action {quote(key)}"
            yield _Group(name, pl.col(column) == key, own, own_lost, rows - own, lost - own_lost)


def _check_outcome_rows(reports: pl.DataFrame, layout: Layout, path: str) -> Iterator[str]:
    """Check a separate table of outcomes, in which every row that is lost lowers the rates."""
    faulty = reports.drop_nulls("fault")
    if (
        len(faulty) < _WARNING_GAP * (count := int(reports["event"].fill_null(True).sum()))
        or not count
    ):
        return
    reason = faulty["fault"].mode().sort()[0]
    faulty = faulty.filter(pl.col("fault") == reason)
    remedy = _outcome_remedy(reason, faulty, layout)
    facts = (
        f"{len(faulty):,} of the {count:,} outcomes cannot be used, and leaving them out lowers "
        f"the rates ({reason}, from row {faulty['row'][0]}); {remedy}"
    )
    if len(faulty) >= max(_ERROR_GAP * count, _FEWEST):
        raise BelatedError(f"{path}: {facts}")
    yield f"In {path}, {facts}."


def _keyless_warnings(choices: pl.DataFrame, reports: pl.DataFrame) -> Iterator[str]:
    """Warn of decisions with no key to join by.

    They are kept, since a visitor who never signs in has often bought nothing.
    """
    keys = [name for name in ("id", "subject") if name in reports]
    keyless = pl.all_horizontal(pl.col("reason", *keys).is_null())
    if len(found := choices.select(pl.col("row").filter(keyless))["row"]):
        yield (
            f"Decisions with no {' or '.join(keys)} can match no outcome, and count as having "
            f"none: {len(found):,}, from row {found[0]}. If some had one, the rates are too low."
        )


def _remedy(
    reason: str, choices: pl.DataFrame, faulty: pl.DataFrame, layout: Layout, rows: Rows
) -> str:
    """Return advice on how to read the rows that were left out for a reason."""
    if reason in FAULTS:
        return _outcome_remedy(reason, faulty, layout)
    if reason == SEEN_EARLY:
        return "check that --last-seen and --decided name the right columns"
    remedies = []
    if not (layout.id or layout.separate):
        lost = (choices["reason"] == reason).fill_null(False)
        column = shlex.quote(hints.linking_column(rows.context.others, lost) or "COLUMN")
        remedies.append(f"if they are further rows of other decisions, add --id {column}")
    if reason == NO_DATE:
        return "; ".join([*remedies, "otherwise fill in their dates"]).removeprefix("otherwise ")
    actions = choices["action"].unique().drop_nulls().sort()
    some = shlex.quote(",".join(actions)) if len(actions) <= _MOST_NAMED else "ACTION,ACTION"
    return "; ".join([*remedies, f"if they are no decisions, say so with --only {some}"])


def _outcome_remedy(reason: str, faulty: pl.DataFrame, layout: Layout) -> str:
    if reason == NO_FLAG:
        return f"if a blank means no, give the code for yes, as in --event {layout.event}=1"
    if reason in (NO_DURATION, NO_OUTCOME_DATE):
        if not (layout.duration or layout.outcome_at):
            return "if another column dates them, name it with --outcome-at"
        flag = "--duration" if layout.duration else "--outcome-at"
        return f"fill in their times or, if every outcome has finished, leave out {flag}"
    if reason == NEGATIVE:
        usual = f"{faulty['days'].mode().sort()[0] / unit_days(layout.unit):g}"
        return f"if {usual} means no outcome, add --never={usual}"
    date, count = faulty["end"].floor().value_counts(sort=True).row(0)
    if 2 * count > len(faulty):
        return f"if {written(date)} means no outcome, add --never {written(date)}, as it is spelt"
    return (
        "check that --decided and --outcome-at are the right way round and in one zone or, if a "
        "join brought in people's earlier outcomes, name the people with --subject and no --id"
    )


def check_unmatched(
    unmatched: pl.DataFrame, reports: pl.DataFrame, choices: pl.DataFrame, path: str
) -> Iterator[str]:
    """Yield a warning if many outcomes match no decision. Raise if no key is known at all."""
    count, total = len(unmatched), int(reports["event"].sum())
    first = Skipped.of(unmatched["row"]).first_rows[0]
    key = next(name for name in ("subject", "id") if name in unmatched)
    theirs = choices.filter(pl.col(key).is_in(unmatched[key].implode()))
    strangers = unmatched.filter(~pl.col(key).is_in(theirs[key].implode()).fill_null(False))
    if len(strangers) == total:
        raise BelatedError(
            f"no outcome in {path} matches a decision: its {key}s are like "
            f"{quote(unmatched[key][0])}, and the decisions' like {quote(choices[key][0])}; "
            f"check --{key}"
        )
    if count < _WARNING_GAP * total:
        return
    text = f"{count:,} of the {total:,} outcomes match no decision, from row {first} of {path}: "
    text += f"{len(strangers):,} have an unknown {key}"
    if others := count - len(strangers):
        text += f", and {others:,} came before its decisions or past the window"
    yield f"{text}. If they should match, the rates are too low; check --{key} and the time zones."
