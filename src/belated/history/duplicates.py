"""Find the rows that describe the same decision, or the same outcome.

A join of decisions to orders repeats a decision for each of its orders, and may repeat an order for
each of its customer's decisions.
"""

from collections.abc import Iterator

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.history import times
from belated.tables import Sheet

# The share of the changes of action that chance would give, up to which subjects still count as
# keeping their action. A few crossovers then hide nothing.
_RARELY = 0.1
_UNLIKELY = 0.001  # a strict significance level, because every column of a log may be tested
# A subject with this many times the usual rows, and one in this many of all, is a placeholder and
# not a person.
_CROWD = 20
_ROW, _ACTION, _DECIDED = pl.col("row"), pl.col("action"), pl.col("decided")


def with_decision(choices: pl.DataFrame, context: Sheet) -> pl.DataFrame:
    """Add `decision`: the row that stands for each row's decision, or null if it has none.

    `choices` needs `paid`, which says whether the row itself holds an outcome.
    """
    choices = choices.with_columns(decision=_ROW)
    key = "id" if "id" in choices else "subject"
    if key not in choices or not (key == "id" or "decided" in choices):
        return choices
    # Filters do not apply to a decision's further rows, which seldom repeat the filtered column.
    counts = pl.col("relevant") | _ACTION.is_null()
    counts &= pl.col(key).is_not_null()
    if key == "id":
        doubtful = pl.col("id").hash().is_duplicated()
    else:
        # Most subjects recur, and to group all their rows would double the memory of a long log.
        partial = counts & (_ACTION.is_null() | _DECIDED.is_null())
        doubtful = (pl.col("subject").hash() ^ _DECIDED.hash()).is_duplicated()
        doubtful |= pl.col("subject").is_in(pl.col("subject").filter(partial).implode())
    repeated = choices.select(counts & doubtful).to_series()
    if not repeated.any():
        return choices
    some = choices.filter(repeated)
    if key == "id":
        leads = _by_id(some, context.path)
    else:
        known = [column.filter(repeated).cast(pl.String).hash() for column in context.columns]
        facts = pl.DataFrame({str(at): one for at, one in enumerate(known)})
        leads = _by_subject(some.with_columns(facts=facts.hash_rows() if known else 0))
    return choices.with_columns(choices["decision"].clone().scatter(repeated.arg_true(), leads))


def _by_id(rows: pl.DataFrame, path: str) -> pl.Series:
    """Return the row that stands for each row's id: the earliest one that has an action."""
    order = [_ACTION.is_null(), ~pl.col("wanted"), *([_DECIDED] if "decided" in rows else [])]
    rows = rows.sort(*order, _ROW, nulls_last=True).with_columns(
        decision=_ROW.first().over("id"), first=_ACTION.first().over("id")
    )
    if len(clash := rows.filter("wanted", pl.col("first") != _ACTION)):
        one = clash.sort(_ROW).row(0, named=True)
        raise BelatedError(
            f"{path}, row {one['row']} repeats the id {quote(one['id'])} of row {one['decision']} "
            "with another action; give each decision its own, or use --subject for a column of "
            "people"
        )
    return rows.sort(_ROW)["decision"]


def _by_subject(rows: pl.DataFrame) -> pl.Series:
    """Return the row that stands for each row's decision, or null for a follow-up.

    A subject's rows are one decision if they agree in time, action and context.
    """
    same = "subject", "decided", "action", "facts"
    # A person may have two like decisions on one day, but the rows that a join repeats all have
    # outcomes.
    certain = ~times.is_bare("decided") | pl.col("paid").all().over(same)
    twin = pl.when(certain & _DECIDED.is_not_null()).then(_ROW.min().over(same))
    complete = pl.when(_ACTION.is_not_null() & _DECIDED.is_not_null()).then(_ROW)
    above = complete.min().over("subject", "decided")
    elsewhere = pl.when(_ACTION.is_null()).then(complete.min().over("subject"))
    follows_up = (
        _DECIDED.is_null()
        & elsewhere.otherwise(complete.min().over("subject", "action")).is_not_null()
    )
    lead = pl.coalesce(pl.when(_ACTION.is_null()).then(above).otherwise(twin), _ROW)
    return rows.select(pl.when(~follows_up).then(lead)).to_series()


def distinct(outcomes: pl.DataFrame, *, separate: bool) -> pl.DataFrame:
    """Keep each outcome once, and mark as `twin` those that may yet be repeats.

    An outcome that stood beside several of a subject's decisions is `shared`. The rows need a
    `moment`, and unless they are `separate`, their `decision` and whether they are `continued`.
    """
    keys = [name for name in ("id", "subject") if name in outcomes]
    outcomes = outcomes.with_columns(twin=False, shared=False)
    if not keys:
        return outcomes
    event = [*keys, "moment"] if separate else [keys[0], "decision", "moment"]
    value = pl.col("value") if "value" in outcomes else pl.lit(1.0)
    outcomes = outcomes.with_columns(amount=value)
    # An order's further lines leave its total blank.
    blank = pl.col("amount").is_null() & pl.col("amount").is_not_null().any().over(event)
    outcomes = outcomes.filter(~blank)
    copy = pl.int_range(pl.len()).over(*event, "amount")
    if not separate:
        copy = pl.when(pl.col("exact") | pl.col("continued")).then(0).otherwise(copy)
    known = pl.any_horizontal(pl.col(keys).is_not_null())
    outcomes = outcomes.with_columns(copy=pl.when(known).then(copy).otherwise(-_ROW.cast(int)))
    outcomes = outcomes.unique([*event, "amount", "copy"], keep="first", maintain_order=True)
    if not separate and "subject" in outcomes and "decided" in outcomes:
        same = "subject", "moment", "amount", "copy"
        dated = pl.col("subject").is_not_null() & pl.col("moment").is_not_null()
        outcomes = outcomes.with_columns(shared=dated & (pl.len().over(same) > 1))
        if "id" not in outcomes:  # with ids, the log itself says whose each outcome is
            outcomes = outcomes.filter(~pl.col("shared") | pl.struct(same).is_first_distinct())
    return outcomes.with_columns(twin=pl.col("copy") > 0).drop("amount", "copy")


def decision_warnings(choices: pl.DataFrame) -> Iterator[str]:
    """Yield a warning if some rows were read as part of another row's decision."""
    key = "id" if "id" in choices else "subject, time and action"
    if len(further := choices.filter(pl.col("decision") != _ROW)["row"]):
        yield (
            f"Rows that repeat another's {key} were read as part of its decision: "
            f"{len(further):,}, from row {further[0]}."
        )


def subject_warnings(choices: pl.DataFrame) -> Iterator[str]:
    """Yield a warning if subjects recur in a way that makes a rate per row misleading."""
    if "id" in choices or "subject" not in choices:
        return
    own = (pl.col("decision") == _ROW) & pl.col("relevant") & pl.col("wanted")
    rows = choices.select("row", "action", key=pl.when(own).then("subject"))
    groups = recurring(rows)
    if len(kept := keeping_their_action(groups, rows)):
        yield (
            f"Subjects that have the same action in several rows were counted once for each row: "
            f"{len(kept):,}, from row {kept.min()!r}. For rates by subject, give that column "
            "as --id too."
        )
    if len(groups):
        row, count = groups.sort("rows", "row").select("row", "rows").row(-1)
        total = rows["key"].count()
        usual = total / (len(groups) + total - groups["rows"].sum())
        if count > max(_CROWD * usual, total / _CROWD):
            yield (
                f"The subject {quote(rows.filter(row=row)['key'][0])} has {count:,} of the "
                "decisions. If it stands for unknown people, their outcomes go to each other's "
                "decisions; delete its rows."
            )


def recurring(rows: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each recurring `key`, with its first `row` and its count of `rows`.

    The column `same` says whether all of the key's rows have the same action.
    """
    slim = rows.lazy().drop_nulls(["key", "action"]).select("row", pl.col("key", "action").hash())
    groups = slim.group_by("key").agg(
        _ROW.min(), rows=pl.len(), same=_ACTION.min() == _ACTION.max()
    )
    return groups.filter(pl.col("rows") > 1).collect()


def keeping_their_action(groups: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """Return the first rows of the keys that keep one action, if nearly all do, beyond chance.

    That happens when a test logs every exposure, or a trial every visit.
    """
    kept = groups.filter("same")["row"]
    shares = rows["action"].drop_nulls().value_counts(normalize=True)["proportion"]
    chance = float((shares**2).sum())  # that two rows have the same action
    changed = len(groups) - len(kept)
    sure = changed <= _RARELY * (1 - chance) * len(groups) and chance ** len(kept) < _UNLIKELY
    return kept if sure else kept.clear()


def outcome_warnings(outcomes: pl.DataFrame, path: str) -> Iterator[str]:
    """Yield warnings that say which outcomes were repeated, and how they were counted."""
    if len(shared := outcomes.filter("shared")["row"]):
        how = "for each --id; leave that out to count them once"
        yield (
            "Outcomes that stand beside several decisions of one subject were counted "
            f"{how if 'id' in outcomes else 'once, for the latest decision before them'}: "
            f"{len(shared):,}, from row {shared[0]}."
        )
    if len(twins := outcomes.filter("twin")["row"]):
        yield (
            f"Outcomes that repeat another's time and amount were each counted: {len(twins):,}, "
            f"from row {twins[0]} of {path}. Delete them if they are copies."
        )
