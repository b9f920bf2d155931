"""A learner's status: its counts, estimates, lift and warnings."""

import math
from itertools import compress
from typing import Any

import numpy as np
from scipy import special

from belated.core.arrays import Floats
from belated.core.errors import quote
from belated.history.spans import span
from belated.live.fields import DAY, rfc3339
from belated.live.model.columns import context_of
from belated.live.model.current import SKEW
from belated.live.model.fold import Fold
from belated.live.model.tallies import PERIODS, Tallies
from belated.live.store.log import EventLog, count_early, request_of
from belated.rewards.columns import Values, of_actions, of_contexts
from belated.rewards.model import RewardModel

COUNTS = {
    "decisions": "Decisions stored.",
    "pending": "Decisions whose window is open.",
    "rewards": "Rewards counted.",
    "late": "Rewards that came after the window.",
    "early": "Rewards that wait for their decision.",
    "duplicates": "Rewards that were sent again.",
}
_CONTEXTS = 200  # the latest, over which an action's estimate is averaged
_MOST_ROWS = 20_000  # pairs of such a context and an action
_MOST_NAMED = 5  # keys or actions, in a warning
_DIGITS = 9  # so that processes agree, though their sums were rounded in different orders
_LATE_SHARE, _FEWEST_LATE = 0.1, 10
_FEED_SHARE, _FEWEST_EXPECTED = 0.3, 20  # chance alone gives so few about once in 10,000 looks


def status(log: EventLog, fold: Fold, model: RewardModel | None, clock: float) -> dict[str, Any]:
    """Return the status, from a fold that has caught up with the log, and its model if known."""
    tallies, settings, model = fold.tallies, log.settings, model or fold.model()
    with log.database.reading() as connection:
        early = count_early(connection, log.learner.id, fold.now - settings.window)
    buckets = zip(fold.edges.tolist(), tallies.delays.tolist(), strict=True)
    return {
        "name": log.learner.name,
        **dict(settings),
        "decisions": tallies.decisions,
        "rewards": int(tallies.delays.sum()),
        "pending": tallies.decisions - tallies.closed,
        "duplicates": log.learner.duplicates,
        "early": early,
        "late": tallies.late,
        "features": (1 + len(tallies.actions) + model.actions.inputs) * (1 + model.contexts.inputs)
        - 1,
        "provisional": not tallies.closed,
        "actions": _actions(log, tallies, model),
        "traffic": _traffic(tallies),
        "delays": [{"up_to": edge, "rewards": count} for edge, count in buckets],
        "lift": _lift(tallies, fold.edges),
        "warnings": _warnings(fold, model, log.learner.last_stamp, clock),
    }


def _actions(log: EventLog, tallies: Tallies, model: RewardModel) -> list[dict[str, Any]]:
    """Estimate each action's reward on the same recent contexts, so that they can be compared."""
    if not (actions := tallies.actions):
        return []
    latest = log.latest(min(_CONTEXTS, _MOST_ROWS // len(actions)))
    contexts = of_contexts([context_of(request_of(row)) for row in latest] or [{}])
    found = np.transpose(model.averages(contexts, _offered(tallies))).tolist()
    rows = [
        {"action": name, "decisions": sum(action["bins"].values())}
        | {"estimate": _rounded(mean), "low": _rounded(low), "high": _rounded(high)}
        for (name, action), (mean, low, high) in zip(actions.items(), found, strict=True)
    ]
    return sorted(rows, key=lambda row: (-row["decisions"], row["action"]))


def _offered(tallies: Tallies) -> Values:
    return of_actions({"id": name} | one for name, one in tallies.actions.items())


def _traffic(tallies: Tallies) -> dict[str, Any]:
    if not tallies.actions:
        return {"start": None, "step": tallies.step, "counts": {}}
    first, last = (int(time // tallies.step) for time in tallies.span)
    counts = {
        name: [action["bins"].get(str(place), 0) for place in range(first, last + 1)]
        for name, action in sorted(tallies.actions.items())
    }
    return {"start": rfc3339(first * tallies.step), "step": tallies.step, "counts": counts}


def _lift(tallies: Tallies, edges: Floats) -> dict[str, Any] | None:
    """Compare closed windows or, before both arms have one, the ages that both have reached."""
    weights, rewards = np.moveaxis(tallies.arms, -1, 0)  # (arm, group, bucket)
    both = (weights.sum(axis=1) > 0.5).all(axis=0)
    used = [len(edges)] if both[-1] else np.flatnonzero(both).tolist()
    if not used:
        return None
    weights, rewards = weights[:, :, used], rewards[:, :, used]
    totals = weights.sum(axis=1, keepdims=True)
    means = rewards.sum(axis=1, keepdims=True) / totals
    errors = ((rewards - means * weights) / totals).sum(axis=2)  # each group's part of the error
    groups = (weights[:, :, -1] > 0.5).sum(axis=1)
    half = math.nan
    if groups.min() > 1:
        variance = (groups / (groups - 1) * np.square(errors).sum(axis=1)).sum()
        half = special.stdtrit(groups.min() - 1, 0.975) * np.sqrt(variance)
    learner, holdout = means.sum(axis=(1, 2))
    return {
        "lift": _rounded(lift := learner - holdout),
        "low": _rounded(lift - half),
        "high": _rounded(lift + half),
        "learner": _rounded(learner),
        "holdout": _rounded(holdout),
        "provisional": not both[-1],
        "age": float(edges[min(used[-1], len(edges) - 1)]),
    }


def _warnings(fold: Fold, model: RewardModel, last_stamp: float, clock: float) -> list[str]:
    tallies, window, warnings = fold.tallies, fold.settings.window, []
    share = tallies.late / max(tallies.late + float(tallies.delays.sum()), 1)
    if tallies.late >= _FEWEST_LATE and share > _LATE_SHARE:
        warnings.append(
            f"{share:.0%} of rewards came late, after the window of {span(window / DAY)}, "
            "and were not learned from. Consider a longer window."
        )
    for periods in (1, 2, 4, 8, 16, 32, PERIODS):
        recent = tallies.recent[-1 - periods :].sum(axis=0)
        decisions, rewards = tallies.outlived - recent
        expected, seen = recent[0] @ (rewards / (decisions + 1)), recent[1].sum()
        if expected >= _FEWEST_EXPECTED and seen < _FEED_SHARE * expected:
            warnings.append(
                f"Far fewer rewards came than expected: {seen:,.0f} in the last "
                f"{span(periods * window / PERIODS / DAY)} or so, where earlier rates would give "
                f"{expected:,.0f}. The feed of rewards may be broken."
            )
            break
    if model.left_out:
        warnings.append(
            f"The model is short of room, and leaves out all or part of {_some(model.left_out)}. "
            "Send fewer keys, values or actions, or group the rare ones."
        )
    if doubted := sorted(compress(tallies.actions, model.doubted(_offered(tallies)))):
        warnings.append(
            f"A few amounts of {_some(doubted)} are far beyond the rest. They count only in part "
            "until more like them come. If one is a mistake, correct it with replace."
        )
    if last_stamp > clock + SKEW:
        warnings.append(
            f"The log has a record from {rfc3339(last_stamp // 1)}, which is ahead of this clock. "
            "Until then no decision ages, and nothing new is learned. Check every writer's clock."
        )
    return warnings


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(quote, names[:_MOST_NAMED])) + more


def _rounded(value: float) -> float | None:
    """What is not known yet is NaN, and becomes null."""
    return None if math.isnan(value) else float(f"{value:.{_DIGITS}g}")
