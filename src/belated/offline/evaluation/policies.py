"""Fixed policies and the user's own, as the action that each would take at every decision."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from belated.core.arrays import Ints
from belated.core.errors import BelatedError, describe, quote
from belated.history import cells
from belated.offline.evaluation.estimator import AS_LOGGED
from belated.offline.evaluation.feedback import Feedback, contexts_of
from belated.tables.names import listed

Function = Callable[[dict[str, Any]], Any]  # from a context to an action's name, or None


class Policy(NamedTuple):
    """A deterministic policy. `chosen` has each decision's action, or `AS_LOGGED`."""

    name: str
    chosen: Ints
    warning: str | None = None


def fixed(feedback: Feedback) -> Iterator[Policy]:
    """Yield the policies that always take one action, wherever it is offered."""
    for action, name in enumerate(feedback.names):
        yield Policy(f"always:{name}", always(feedback, action))


def always(feedback: Feedback, action: int) -> Ints:
    """Return each decision's choice under the policy that takes `action` where it is offered."""
    return np.where(feedback.offered[:, action], action, AS_LOGGED)


def own(feedback: Feedback, functions: Mapping[str, Function]) -> Iterator[Policy]:
    """Yield the user's policies: the log's policy columns, and then the functions."""
    rows = feedback.log.decisions
    for column in rows["policies"].struct.unnest() if "policies" in rows else ():
        yield _policy(feedback, f"column:{column.name}", f"column {quote(column.name)}", column)
    for name, function in functions.items():
        what = f"the function {quote(name)}"
        picks = pl.Series([*_picks(feedback, function, what)], dtype=pl.String)
        policy = _policy(feedback, f"function:{name}", what, picks)
        if "context" in rows and picks.n_unique() == 1:
            example = quote(next(contexts_of(rows.head(1))))
            same = f"On every row, {what} picks the same action. It gets contexts like {example}."
            policy = policy._replace(warning=same)
        yield policy


def _picks(feedback: Feedback, function: Function, what: str) -> Iterator[str | None]:
    rows = feedback.log.decisions
    for row, context in zip(rows["row"], contexts_of(rows), strict=True):
        try:
            pick = function(context)
        except Exception as error:
            raise BelatedError(
                f"{what} failed on row {row} ({describe(error)}); it is given a dictionary of the "
                f"context alone, here with {listed([*context]) or 'no keys'}"
            ) from error
        yield None if pick is None else str(pick)


def _policy(feedback: Feedback, name: str, what: str, picks: pl.Series) -> Policy:
    """Match each row's pick to a logged action. `what` names the policy in messages."""
    numbers, actions = feedback.log.decisions["row"], range(len(feedback.names))
    exact = picks.replace_strict(feedback.names, actions, default=None, return_dtype=pl.Int64)
    codes = dict(zip(cells.code(pl.Series(feedback.names)), actions, strict=True))
    places = exact.fill_null(cells.code(picks).replace_strict(codes, default=None))
    if (strange := picks.is_not_null() & places.is_null()).any():
        raise BelatedError(
            f"{what} picks {quote(picks.filter(strange)[0])} in row {numbers.filter(strange)[0]}, "
            f"an action that was never logged, so nothing is known of it; pick among "
            f"{listed(feedback.names)}"
        )
    chosen = places.fill_null(AS_LOGGED).to_numpy()
    chosen = np.where(feedback.offered[np.arange(len(chosen)), chosen], chosen, AS_LOGGED)
    if (blank := chosen == AS_LOGGED).all():
        raise BelatedError(f"{what} picks no action that was offered, in any row; fill it in")
    if (chosen == feedback.actions).all():
        return Policy(name, np.full(len(chosen), AS_LOGGED))
    warning = (
        f"Where {what} picks nothing that was offered, it is taken to keep the logged action: "
        f"{blank.sum():,} rows, from row {numbers[int(blank.argmax())]}."
    )
    return Policy(name, chosen, warning if blank.any() else None)
