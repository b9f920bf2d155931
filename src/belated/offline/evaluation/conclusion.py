"""Say in plain words what to do, and no more than the log shows."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from belated.core.errors import quote
from belated.display.table import rounded
from belated.offline.evaluation.estimator import Interval
from belated.offline.evaluation.findings import FEWEST_ROWS, Findings, Valued
from belated.tables.names import listed

_FEWEST_REWARDS = 10
_LEAST_CHOICE = 0.2  # of the decisions, that must have had two actions which the log can compare
_WORTH = 0.02  # of the logged value: the smallest gain that more rows are counted for
_POWER = 0.8  # with which those rows would show it
_MOST_NAMED = 3  # policies
_FLATTERED = 0.1  # of a gain, past which its held-out figure is given too


def conclusion(found: Findings) -> str:
    """Return the verdict, and what context adds to the best fixed action."""
    if reason := no_verdict(found):
        return f"No verdict: {reason}."
    choice = recommended(found)
    sentences = [*(_advice(found, choice) if choice else _undecided(found)), *_context(found)]
    if skipped := [one.name for one in _rivals(found) if one.obstacle]:
        sentences.append(f"The log cannot judge {_few(skipped)}.")
    return " ".join(sentences)


def no_verdict(found: Findings) -> str | None:
    """Return the reason why the log allows no comparison, if there is one."""
    feedback, logging = found.feedback, found.logging
    fixed = [one for one in found.policies.values() if one.name.startswith("always:")]
    if (rewards := int(feedback.rewarded.sum())) < _FEWEST_REWARDS:
        more = feedback.size * (FEWEST_ROWS / rewards - 1)
        return f"the log has too few outcomes, {rewards}. {_start(more)}"
    if found.misfit:
        return "the propensities do not fit how often each action was taken"
    choosing = feedback.offered.sum(axis=1) > 1
    compared = (logging.supported.sum(axis=1) > 1).sum() >= _LEAST_CHOICE * choosing.sum()
    own = any(not one.obstacle for one in found.policies.values() if _is_own(one))
    if compared and (own or _winners(found) or sum(not one.obstacle for one in fixed) > 1):
        return None
    kinds = [one.obstacle for one in fixed if one.obstacle]
    if compared and set(kinds) == {"rows"}:
        second = sorted(one.effective_rows for one in fixed)[-2]
        if second >= FEWEST_ROWS:
            return "the decisions come from too few subjects to tell luck from a difference"
        more = feedback.size * (FEWEST_ROWS / second - 1)
        return (
            "there is too little overlap, since fewer than two actions have "
            f"{FEWEST_ROWS} effective rows. {_start(more)}"
        )
    if compared and "young" in kinds:
        return "outcomes may come later than actions were watched. Wait, or give a shorter --window"
    return (
        "there is too little overlap, since the log seldom tried different actions in like "
        "contexts. Log some decisions that are made at random"
    )


def recommended(found: Findings) -> Valued | None:
    """Return the policy that clearly beats the logged one. A simpler one wins a near tie."""
    better = winners(found)
    simpler = [one for one in better if one.name != "learned"]
    choices = better if _context_adds(found) else simpler or better
    return max(choices, key=lambda one: one.gain.value, default=None)


def winners(found: Findings) -> list[Valued]:
    """Return every policy that clearly beats the logged one."""
    return [] if no_verdict(found) else _winners(found)


def gain(interval: Interval) -> str:
    """Write a gain a decision, with its interval."""
    value, low, high = (rounded(one, interval.width, signed=True) for one in interval)
    return f"{value} a decision ({low} to {high})"


def _rivals(found: Findings) -> list[Valued]:
    """An even split never beats the best action, and with no context nor does learning."""
    idle = "logged", "even", *["learned"] * (not len(found.feedback.contexts.entries.data))
    return [one for name, one in found.policies.items() if name not in idle]


def _winners(found: Findings) -> list[Valued]:
    """A gain from rewards needs more than a handful of them. One from costs avoided needs none."""
    least = _FEWEST_REWARDS * (found.feedback.totals.max() > 0)
    return [
        one
        for one in _rivals(found)
        if not one.obstacle and one.gain.low > 0 and one.effective_rewards >= least
    ]


def _is_own(policy: Valued) -> bool:
    return policy.name.startswith(("column:", "function:"))


def _context_adds(found: Findings) -> bool:
    return bool(found.context_gain and found.context_gain.low > 0)


def _doing(policy: Valued) -> str:
    kind, _, name = policy.name.partition(":")
    phrases = {"always": f"always choosing {quote(name)}", "learned": "choosing by context"}
    return phrases.get(kind, f"following the {kind} {quote(name)}")


def _advice(found: Findings, choice: Valued) -> Iterator[str]:
    (logged, low, high), lift = found.policies["logged"].value, choice.gain.value
    share = f", or {lift / abs(logged):+.1%}" if low * high > 0 else ""
    yield (
        f"Switch to {_doing(choice)}: over the logged policy, it would have gained "
        f"{gain(choice.gain)}{share}."
    )
    if _is_own(choice):
        yield "That holds only if the policy was made without this log's outcomes."
    if choice is found.best and found.held_out < (1 - _FLATTERED) * lift:
        fair = rounded(found.held_out, choice.gain.width, signed=True)
        yield f"Being the best of several flatters it: picked on other rows, the best gains {fair}."


def _undecided(found: Findings) -> Iterator[str]:
    judged = [one for one in _rivals(found) if not one.obstacle]
    feedback, logged = found.feedback, found.policies["logged"].value.value
    worth = _WORTH * abs(logged - feedback.offset)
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
    yield (
        "The log cannot tell whether another policy would have earned more, so keep collecting. "
        f"The most promising is {_doing(hope)}, at {gain(hope.gain)}. About "
        f"{_roughly(max(needed - feedback.size, feedback.size / 10))} more rows would show a gain "
        f"of {size}, if it is real."
    )


def _context(found: Findings) -> Iterator[str]:
    if not len(found.feedback.contexts.entries.data):
        yield "The log was read with no context, so choosing by context was not tried."
    elif found.context_gain and found.best:
        verb = "adds" if _context_adds(found) else "adds nothing clear"
        yield (
            f"Context {verb} to the best fixed action, {quote(found.best.name.partition(':')[2])}: "
            f"{gain(found.context_gain)}."
        )
    else:
        yield "The log cannot tell whether context adds anything to the best fixed action."


def _few(policies: list[str]) -> str:
    return listed(policies) if len(policies) <= _MOST_NAMED else f"{len(policies)} of the policies"


def _start(rows: float) -> str:
    return f"About {_roughly(rows)} more rows would be a start"


def _roughly(count: float) -> str:
    """Round up to two digits."""
    step = 10 ** max(int(np.log10(max(count, 1))) - 1, 0)
    return f"{math.ceil(count / step) * step:,}"
