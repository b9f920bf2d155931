"""Delays by name, and the stream of delays that a run faces."""

import functools
import inspect
import itertools
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from belated.core import registry
from belated.core.buffer import BLOCK
from belated.core.errors import BelatedError, quote
from belated.core.specs import Spec
from belated.delays import laws

LAWS: registry.Registry = {
    "none": laws.none,
    "constant": laws.constant,
    "uniform": laws.uniform,
    "geometric": laws.geometric,
    "poisson": laws.poisson,
    "multinomial": laws.multinomial,
    "pareto": laws.pareto,
    "lognormal": laws.lognormal,
    "log": laws.log,
}

DelayFunction = Callable[..., float | None]
"""A user's own delay, from (index, feedback, rng). None or infinity means never.

In a bandit, one that declares `arm` also gets the number of the arm that was chosen.
"""

Delay = laws.Law | DelayFunction
Delays = Callable[..., float]
"""One run's delays: called with each index in turn, that index's feedback, and any `arm`."""


def make_delay(given: str | Delay) -> Delay:
    """Return the law or function that a spec names."""
    if isinstance(given, laws.Law):
        return given
    if callable(given):
        return _checked_signature(given)
    if not isinstance(given, str) or given.strip().isdigit():
        raise BelatedError(
            f"a delay is a spec such as 'constant:20', or a function, not {quote(given)}"
        )
    spec = Spec.parse(given)
    with registry.blaming("delay", given):
        maker, rest = registry.find("delay", spec, LAWS)
        if spec.name in LAWS:
            law: laws.Law = maker(*rest.values, **rest.options)
            return law
        return _checked_signature(functools.partial(maker, **rest.named_options()))


def _checked_signature(function: DelayFunction) -> DelayFunction:
    try:
        arm = {"arm": 0} if _takes_arm(function) else {}
        inspect.signature(function).bind("index", "feedback", "rng", **arm)
    except (TypeError, ValueError) as error:
        raise BelatedError(f"{error}; a delay function takes (index, feedback, rng)") from None
    return function


def _takes_arm(function: DelayFunction) -> bool:
    """Return whether a delay function declares `arm`, after the three usual arguments."""
    parameters = list(inspect.signature(function).parameters)
    return "arm" in parameters[3:] and "arm" not in getattr(function, "keywords", ())


def stream(delay: Delay, rng: np.random.Generator) -> Delays:
    """Return the delays of one run."""
    if isinstance(delay, laws.Law):
        blocks = (delay.draw(rng, BLOCK).tolist() for _ in itertools.count())
        drawn = itertools.chain.from_iterable(blocks)
        return lambda index, feedback, arm=None: next(drawn)
    if _takes_arm(delay):
        return functools.partial(_call_with_arm, delay, rng)
    return lambda index, feedback, arm=None: _checked_delay(delay(index, feedback, rng), index)


def _call_with_arm(
    delay: DelayFunction,
    rng: np.random.Generator,
    index: int,
    feedback: Any,
    arm: int | None = None,
) -> float:
    if arm is not None:
        return _checked_delay(delay(index, feedback, rng, arm=arm), index)
    if inspect.signature(delay).parameters["arm"].default is inspect.Parameter.empty:
        raise BelatedError(
            "the delay function needs an arm, which only a bandit has; leave it out, and read an "
            "episode's actions from the feedback"
        )
    return _checked_delay(delay(index, feedback, rng), index)


def _checked_delay(delay: object, index: int) -> float:
    """Return the result of a user's delay function, rounded down, and infinite for None."""
    if delay is None or (isinstance(delay, float) and delay == math.inf):
        return math.inf
    if not isinstance(delay, numbers.Real) or not float(delay) >= 0:
        raise BelatedError(
            f"the delay function returned {quote(delay)} for index {index}; "
            "return a number that is at least 0, or None for feedback that never arrives"
        )
    return float(np.floor(float(delay)))
