"""A learner's status: its counts, estimates, lift and warnings."""

import math
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
from scipy import special

from belated.core.arrays import Floats
from belated.core.errors import quote
from belated.history.spans import span
from belated.live.erasure import owes_vacuum
from belated.live.fields import DAY, rfc3339, rounded
from belated.live.model.columns import known
from belated.live.model.fitter import Fit
from belated.live.model.tallies import PERIODS, Tallies
from belated.live.store.log import EventLog
from belated.rewards.columns import Values, of_actions, of_contexts
from belated.rewards.model import RewardModel

COUNTS = {
    "decisions": "Decisions made, with those that retention has deleted.",
    "pending": "Decisions whose window is open.",
    "rewards": "Rewards counted.",
    "inactive": "Decisions that were withdrawn, or deferred and not activated.",
    "late": "Rewards that came after the window.",
    "early": "Rewards that wait for their decision.",
    "unmatched": "Those of the early rewards that name a subject.",
    "duplicates": "Rewards that were sent again.",
}
_CONTEXTS = 200  # the latest, over which an action's estimate is averaged
_MOST_ROWS = 20_000  # pairs of such a context and an action
_MOST_NAMED = 5  # keys or actions, in a warning
_LATE_SHARE, _FEWEST_LATE = 0.1, 10
_MANY_EARLY = 1000  # rewards that wait; or else as many as would warn of late ones
_LOST, _FEWEST_LOST = 0.95, 100
_FEED_SHARE, _FEWEST_EXPECTED = 0.3, 20  # chance alone gives so few about once in 10,000 looks


def counts(log: EventLog, tallies: Tallies, fit: Fit | None, clock: float) -> dict[str, Any]:
    """Return the settings, counts and warnings. Without a fit, the model's warnings are missing."""
    early, unmatched = log.count_early(tallies.now - tallies.window)
    with log.reading() as transaction:
        unvacuumed = owes_vacuum(transaction)
    made = {name: sum(action["bins"].values()) for name, action in tallies.actions.items()}
    busiest = sorted(made, key=lambda name: (-made[name], name))
    return {
        "name": log.learner.name,
        **dict(log.settings),
        "decisions": tallies.decisions,
        "rewards": int(tallies.delays.sum()),
        "pending": tallies.decisions - tallies.closed,
        "duplicates": log.learner.duplicates,
        "early": early,
        "unmatched": unmatched,
        "inactive": tallies.inactive,
        "late": tallies.late,
        "retired": tallies.retired,
        "vacuum_owed": unvacuumed,
        "actions": [
            {
                "action": name,
                "decisions": made[name],
                "cost": tallies.actions[name].get("cost", 0.0),
            }
            for name in busiest
        ],
        "warnings": [
            *_about_rewards(tallies, early - unmatched),
            *_about_matching(tallies, unmatched),
            *(_about_model(fit.models[0], busiest) if fit else ()),
            *_about_store(log, clock, unvacuumed),
        ],
    }


def status(log: EventLog, tallies: Tallies, fit: Fit, clock: float) -> dict[str, Any]:
    """Return the whole status, from the log's tallies and its model of a decision's own reward."""
    found, [model] = counts(log, tallies, fit, clock), fit.models
    estimates = _estimates(log, fit, {one["action"]: one["cost"] for one in found["actions"]})
    buckets = zip(tallies.edges.tolist(), tallies.delays.tolist(), strict=True)
    return found | {
        "features": (1 + len(tallies.actions) + model.actions.inputs) * (1 + model.contexts.inputs)
        - 1,
        "provisional": not tallies.closed,
        "actions": [a | b for a, b in zip(found["actions"], estimates, strict=True)],
        "traffic": _traffic(tallies),
        "delays": [{"up_to": edge, "rewards": count} for edge, count in buckets],
        "lift": _lift(tallies, tallies.edges),
    }


def _estimates(log: EventLog, fit: Fit, costs: dict[str, float]) -> list[dict[str, float | None]]:
    """Estimate each action's net reward on the same recent contexts, so that they compare."""
    if not (names := [*costs]):
        return []
    recent: dict[str, Any] = {}
    contexts, wanted = [], set(names)
    latest = log.dated((math.inf, 0), -math.inf, _CONTEXTS, backwards=True)
    for page in log.decisions([id for *_, id in latest]):
        contexts.append(of_contexts(known(one.request, one.earlier) for one in page))
        for offered in dict.fromkeys(one.offered for one in page):
            recent = {
                name: offered.by_name[name] for name in wanted.intersection(offered.names)
            } | recent
    joined = Values.joined(contexts) if contexts else of_contexts([{}])
    joined = joined.take(np.arange(min(joined.size, _MOST_ROWS // len(names))))
    gross = fit.models[0].averages(joined, _described(names, recent, fit.chosen))
    found = np.subtract(gross, [*costs.values()])
    parts = "estimate", "low", "high"
    return [dict(zip(parts, map(rounded, row), strict=True)) for row in np.transpose(found)]


def _described(names: list[str], recent: dict[str, Any], chosen: Values) -> Values:
    """Return each action with its features: as lately offered, or else as last chosen."""
    offered = of_actions(recent.get(name, name) for name in names)
    older = {hash: offered.size + place for place, hash in enumerate(chosen.names.tolist())}
    pairs = enumerate(zip(names, offered.names.tolist(), strict=True))
    rows = [place if name in recent else older.get(hash, place) for place, (name, hash) in pairs]
    return Values.joined([offered, chosen]).take(np.array(rows))


def _traffic(tallies: Tallies) -> dict[str, Any]:
    if not (places := [int(place) for one in tallies.actions.values() for place in one["bins"]]):
        return {"start": None, "step": tallies.step, "counts": {}}
    bins = range(min(places), max(places) + 1)
    counts = {
        name: [action["bins"].get(str(place), 0) for place in bins]
        for name, action in sorted(tallies.actions.items())
    }
    return {"start": rfc3339(bins[0] * tallies.step), "step": tallies.step, "counts": counts}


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
        "lift": rounded(lift := learner - holdout),
        "low": rounded(lift - half),
        "high": rounded(lift + half),
        "learner": rounded(learner),
        "holdout": rounded(holdout),
        "provisional": not both[-1],
        "age": float(edges[min(used[-1], len(edges) - 1)]),
    }


def _about_rewards(tallies: Tallies, early: int) -> Iterator[str]:
    window, counted = tallies.window, float(tallies.delays.sum())
    share = tallies.late / max(tallies.late + counted, 1)
    if tallies.late >= _FEWEST_LATE and share > _LATE_SHARE:
        yield (
            f"{share:.0%} of rewards came late, after the window of {span(window / DAY)}, "
            "and were not learned from. Consider a longer window."
        )
    if early >= _MANY_EARLY or (early >= _FEWEST_LATE and early > _LATE_SHARE * (early + counted)):
        yield (
            f"{early:,} early rewards name decisions that are unknown, and are dropped if those do "
            "not come within the window. Check the ids that the feed of rewards sends."
        )
    for periods in (1, 2, 4, 8, 16, 32, PERIODS):
        recent = tallies.recent[-1 - periods :].sum(axis=0)
        decisions, rewards = tallies.outlived - recent
        expected, seen = recent[0] @ (rewards / (decisions + 1)), recent[1].sum()
        if expected >= _FEWEST_EXPECTED and seen < _FEED_SHARE * expected:
            yield (
                f"Far fewer rewards came than expected: {seen:,.0f} in the last "
                f"{span(periods * window / PERIODS / DAY)} or so, where earlier rates would give "
                f"{expected:,.0f}. The feed of rewards may be broken."
            )
            break


def _about_matching(tallies: Tallies, unmatched: int) -> Iterator[str]:
    """Some orders follow no decision, and some decisions are never shown. Nearly all is a fault."""
    if unmatched >= _FEWEST_LOST and unmatched > _LOST * (unmatched + tallies.delays.sum()):
        yield (
            f"{unmatched:,} rewards by subject match no decision, and hardly any do. Check that "
            "decisions and the feed of rewards name subjects alike, and the rewards' times."
        )
    if tallies.inactive >= _FEWEST_LOST and tallies.inactive > _LOST * tallies.decisions:
        yield (
            f"{tallies.inactive:,} of {tallies.decisions:,} decisions were withdrawn or never "
            "activated, and are not learned from. Activate a deferred one when it is shown."
        )


def _about_model(model: RewardModel, names: list[str]) -> Iterator[str]:
    if model.left_out:
        yield (
            f"The model is short of room, and leaves out all or part of {_some(model.left_out)}. "
            "Send fewer keys, values or actions, or group the rare ones."
        )
    if doubted := sorted(compress(names, model.doubted(of_actions(names)))):
        yield (
            f"A few amounts of {_some(doubted)} are far beyond the rest. They count only in part "
            "until more like them come. If one is a mistake, correct it with replace."
        )


def _about_store(log: EventLog, clock: float, unvacuumed: bool) -> Iterator[str]:
    newest = [at for at, *_ in log.dated((math.inf, 0), -math.inf, 1, backwards=True)]
    if (latest := max([log.learner.last_stamp, *newest])) > clock + log.learner.skew:
        yield (
            f"The log has a record from {rfc3339(latest // 1)}, which is ahead of this clock. "
            "Decisions so dated stay pending, and are not learned from. Check every writer's clock."
        )
    if unvacuumed:
        yield (
            "A VACUUM is owed: the file may keep stray copies of erased rows. "
            "Run belated vacuum, with free space of twice the file's size."
        )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(quote, names[:_MOST_NAMED])) + more
