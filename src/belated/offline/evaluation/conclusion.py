"""An evaluation's verdict and warnings, in sentences that claim only what the log shows."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import special

from belated.core.errors import quote
from belated.display.table import rounded
from belated.offline.evaluation.estimator import Interval
from belated.offline.evaluation.findings import FEWEST_ROWS, Findings, Obstacle, PolicyValue
from belated.offline.evaluation.propensities import misfit_warning
from belated.tables.names import listed

_FEWEST_REWARDS = 10  # for any verdict; the intervals are not reliable with fewer
# The share of the decisions in which two actions must have support. With less, a comparison would
# speak for only a corner of the traffic.
_LEAST_OVERLAP = 0.2
# A share of the logged value. If no policy can gain more, the advice is to keep the logged policy,
# since collecting more rows would not pay.
_NEGLIGIBLE_GAIN = 0.02
_POWER = 0.8  # the conventional power, for the number of rows that would show a gain
_MOST_NAMED = 3  # policies that a sentence lists; more are only counted
# The share of a gain that may be the winner's curse before the held-out gain is reported beside it.
_NOTABLE_SELECTION_BIAS = 0.1

_LARGEST_WEIGHT = 20.0  # importance weight, past which one row can move an estimate
_LEAST_EFFECTIVE_SHARE = 0.2  # Kish's count over the rows, under which weights are uneven
_MOST_OVERLAP_WARNINGS = 5  # further policies that lack overlap share one warning


def conclusion(found: Findings) -> str:
    """Return the verdict, and what context adds to the best fixed action."""
    if reason := no_verdict(found):
        return f"No verdict: {reason}."
    choice = recommended(found)
    sentences = [
        *(_advice(found, choice) if choice else _undecided(found)),
        *_context_sentences(found),
    ]
    if skipped := [one.name for one in _candidates(found) if one.obstacle]:
        sentences.append(f"The log cannot judge {_names_or_count(skipped)}.")
    return " ".join(sentences)


def no_verdict(found: Findings) -> str | None:
    """Return the reason why the log allows no comparison, or None if it allows one."""
    feedback, propensities = found.feedback, found.propensities
    fixed = [one for one in found.policies.values() if one.name.startswith("always:")]
    if (rewards := int(feedback.rewarded.sum())) < _FEWEST_REWARDS:
        more = feedback.size * (FEWEST_ROWS / rewards - 1)
        return f"the log has too few outcomes, {rewards}. {_more_rows(more)}"
    if found.misfit:
        return "the propensities do not fit how often each action was taken"
    choosing = feedback.offered.sum(axis=1) > 1
    compared = (propensities.supported.sum(axis=1) > 1).sum() >= _LEAST_OVERLAP * choosing.sum()
    own = any(not one.obstacle for one in found.policies.values() if _is_own(one))
    if compared and (own or _significant(found) or sum(not one.obstacle for one in fixed) > 1):
        return None
    kinds = [one.obstacle for one in fixed if one.obstacle]
    second = sorted(one.effective_rows for one in fixed)[-2]
    if compared and set(kinds) == {"rows"} and second:
        if second >= FEWEST_ROWS:
            return "the decisions come from too few subjects to tell luck from a difference"
        more = feedback.size * (FEWEST_ROWS / second - 1)
        return (
            "there is too little overlap, since fewer than two actions have "
            f"{FEWEST_ROWS} effective rows. {_more_rows(more)}"
        )
    if compared and "young" in kinds:
        return "outcomes may come later than actions were watched. Wait, or give a shorter --window"
    return (
        "there is too little overlap, since the log seldom tried different actions in like "
        "contexts. Log some decisions that are made at random"
    )


def recommended(found: Findings) -> PolicyValue | None:
    """Return the policy that clearly beats the logged one. A simpler one wins a near tie."""
    better = winners(found)
    simpler = [one for one in better if one.name != "learned"]
    choices = better if _context_adds(found) else simpler or better
    return max(choices, key=lambda one: one.gain.value, default=None)


def winners(found: Findings) -> list[PolicyValue]:
    """Return every policy that clearly beats the logged one."""
    return [] if no_verdict(found) else _significant(found)


def _gain_text(interval: Interval) -> str:
    """Return a gain per decision and its interval, as text."""
    value, low, high = (rounded(one, interval.width, signed=True) for one in interval)
    return f"{value} a decision ({low} to {high})"


def _candidates(found: Findings) -> list[PolicyValue]:
    """Return the policies that could be recommended.

    An even split never beats the best action, and with no context neither does the learned policy.
    """
    idle = "logged", "even", *["learned"] * (not len(found.feedback.contexts.entries.data))
    return [one for name, one in found.policies.items() if name not in idle]


def _significant(found: Findings) -> list[PolicyValue]:
    """Return the candidates whose gain is significant and rests on enough outcomes.

    A gain that comes from avoiding costs needs no outcomes.
    """
    least = _FEWEST_REWARDS * (found.feedback.totals.max() > 0)
    return [
        one
        for one in _candidates(found)
        if not one.obstacle and one.gain.low > 0 and one.effective_rewards >= least
    ]


def _is_own(policy: PolicyValue) -> bool:
    return policy.name.startswith(("column:", "function:"))


def _context_adds(found: Findings) -> bool:
    return bool(found.context_gain and found.context_gain.low > 0)


def _description(policy: PolicyValue) -> str:
    """Return a phrase for following a policy, such as "always choosing 'coupon'"."""
    kind, _, name = policy.name.partition(":")
    phrases = {"always": f"always choosing {quote(name)}", "learned": "choosing by context"}
    return phrases.get(kind, f"following the {kind} {quote(name)}")


def _advice(found: Findings, choice: PolicyValue) -> Iterator[str]:
    (logged, low, high), lift = found.policies["logged"].value, choice.gain.value
    share = f", or {lift / abs(logged):+.1%}" if low * high > 0 else ""
    yield (
        f"Switch to {_description(choice)}: over the logged policy, it would have gained "
        f"{_gain_text(choice.gain)}{share}."
    )
    if _is_own(choice):
        yield "That holds only if the policy was made without this log's outcomes."
    if choice is found.best and found.held_out < (1 - _NOTABLE_SELECTION_BIAS) * lift:
        fair = rounded(found.held_out, choice.gain.width, signed=True)
        yield f"Being the best of several flatters it: picked on other rows, the best gains {fair}."


def _undecided(found: Findings) -> Iterator[str]:
    """Yield the advice when no policy wins: keep the logged one, or collect more rows."""
    judged = [one for one in _candidates(found) if not one.obstacle]
    feedback, logged = found.feedback, found.policies["logged"].value.value
    worth = _NEGLIGIBLE_GAIN * abs(logged - feedback.offset)
    most = max(judged, key=lambda one: one.gain.high).gain
    if most.high <= worth:
        limit = rounded(most.high, most.width)
        reach = f"none gains over {limit} a decision" if most.high > 0 else "each earns less"
        yield f"Keep the logged policy: of the others, {reach}."
        return
    hope = max((one for one in judged if one.gain.high > worth), key=lambda one: one.gain.value)
    target, z = max(hope.gain.value, worth), -special.ndtri(found.gain_tail)
    error = (hope.gain.high - hope.gain.low) / (2 * z)
    needed = feedback.size * ((z + special.ndtri(_POWER)) * error / (target or error)) ** 2
    size = rounded(target, min(hope.gain.width, 10 * target))
    more = _rounded_up(max(needed - feedback.size, feedback.size / 10))
    yield (
        "The log cannot tell whether another policy would have earned more, so keep collecting. "
        f"The most promising is {_description(hope)}, at {_gain_text(hope.gain)}. About "
        f"{more} more rows would show a gain of {size}, if it is real."
    )


def _context_sentences(found: Findings) -> Iterator[str]:
    """Yield a sentence on what the context adds to the best fixed action."""
    if not len(found.feedback.contexts.entries.data):
        yield "The log was read with no context, so choosing by context was not tried."
    elif found.context_gain and found.best:
        action = quote(found.best.name.partition(":")[2])
        if found.learned_is_best:
            yield f"Context changes nothing: the learned policy also chooses {action} every time."
        else:
            verb = "adds" if _context_adds(found) else "adds nothing clear"
            gain = _gain_text(found.context_gain)
            yield f"Context {verb} to the best fixed action, {action}: {gain}."
    else:
        yield "The log cannot tell whether context adds anything to the best fixed action."


def _names_or_count(policies: list[str]) -> str:
    return listed(policies) if len(policies) <= _MOST_NAMED else f"{len(policies)} of the policies"


def _more_rows(rows: float) -> str:
    return f"About {_rounded_up(rows)} more rows would be a start"


def _rounded_up(count: float) -> str:
    """Return a count as text, rounded up to two significant digits."""
    step = 10 ** max(int(np.log10(max(count, 1))) - 1, 0)
    return f"{math.ceil(count / step) * step:,}"


def diagnostics(found: Findings) -> Iterator[str]:
    """Yield a sentence for each assumption, and for each reason why a policy has no verdict."""
    yield from found.warnings
    if found.misfit:
        layout = found.propensities.layout
        yield misfit_warning(found.misfit, layout.probability if layout else None)
    blocked = defaultdict[Obstacle, list[PolicyValue]](list)
    for one in found.policies.values():
        if one.obstacle and one.obstacle != "misfit" and one.name != "logged":
            blocked[one.obstacle].append(one)
    # The user's own policies come last, and matter most.
    gaps = [one for one in reversed(blocked.pop("overlap", [])) if one.name != "even"]
    for one in gaps[:_MOST_OVERLAP_WARNINGS]:
        yield (
            f"{quote(one.name)} picks an action that was never logged in such contexts{one.where}. "
            "Its value there is the model's guess, so it gets no verdict."
        )
    if rest := [one.name for one in gaps[_MOST_OVERLAP_WARNINGS:]]:
        yield f"The same holds for {listed(rest)}."
    for obstacle, some in blocked.items():
        yield f"No verdict on {listed([one.name for one in some])}: {_obstacle_text(obstacle)}."
    yield from offer_sentences(found, untested=True)
    yield from _weight_warnings(found)


def offer_sentences(found: Findings, *, untested: bool) -> Iterator[str]:
    """Yield a sentence on the untested or the tested actions that were not always on offer."""
    feedback = found.feedback
    shares = [
        f"{quote(name)} in {count:,} ({100 * count / feedback.size:.3g}%)"
        for count, name in sorted(zip(feedback.offered.sum(axis=0), feedback.names, strict=True))
        if count < feedback.size and found.policies[f"always:{name}"].untested == untested
    ]
    if shares:
        rest = f", and {len(shares) - _MOST_NAMED:,} more" * (len(shares) > _MOST_NAMED)
        yield (
            f"Some actions were on offer in only part of the {feedback.size:,} decisions: "
            f"{', '.join(shares[:_MOST_NAMED])}{rest}. Elsewhere, always:ACTION keeps the logged "
            f"action{', which says nothing about ACTION' * untested}."
        )


def _obstacle_text(obstacle: Obstacle) -> str:
    if obstacle == "young":
        return "an action was not watched for as long as its outcomes may take"
    if obstacle == "rows":
        return f"there are fewer than {FEWEST_ROWS} effective rows, or subjects"
    return (
        f"the log agrees with it far {'more' if obstacle == 'heavy' else 'less'} often than the "
        "propensities imply. Either they are wrong, or it uses something that they do not, such as "
        "the logged action or its outcome"
    )


def _weight_warnings(found: Findings) -> Iterator[str]:
    """Yield warnings about uneven importance weights, and about fitted propensities."""
    propensities, size = found.propensities, found.feedback.size
    weights = 1 / (propensities.values * found.feedback.offered.sum(axis=1))
    kish = weights.sum() ** 2 / (weights @ weights)
    if weights.max() > _LARGEST_WEIGHT or kish < _LEAST_EFFECTIVE_SHARE * size:
        yield (
            f"The weights are uneven: for an even split, one row counts {weights.max():,.0f} "
            f"times, and the {size:,} rows are worth {kish:,.0f}. Rare choices move the estimates."
        )
    if fitted := int(propensities.fitted.sum()):
        whose = (
            "The log has no propensities"
            if fitted == size
            else f"Propensities are missing in {fitted:,} of the rows"
        )
        known = ["the context"] * bool(len(found.feedback.contexts.entries.data))
        known += ["the date"] * ("decided" in found.feedback.log.decisions)
        assumed = "the actions were assigned at random"
        if known:
            assumed = f"nothing but {' and '.join(known)} bore on both the action and the outcome"
        yield (
            f"{whose}, so they were fitted. That assumes that {assumed}. Otherwise an action that "
            "went to likelier cases looks better than it is."
        )
