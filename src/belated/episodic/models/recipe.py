"""The options of a least-squares agent, and one pass of its value iteration."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from belated.core.arrays import Floats
from belated.episodic.masks import NO_MASK
from belated.episodic.planning import scales, statistics
from belated.episodic.planning.interpolated import Interpolated
from belated.episodic.planning.value_iteration import BONUS, Explorer, iterate

_DRAWS_AT_ONCE = 2**22  # bounds the memory of a plan, and the wait for Ctrl-C


class Recipe(NamedTuple):
    """How to plan."""

    horizon: int
    pooled: bool
    given: scales.Given
    explorer: Explorer


TRIAL = Recipe(1, True, scales.Given(1.0, 1.0, False), Explorer(BONUS, 1.0, 0))
"""The least plan, which is made to compile a model's kernels."""


class Room(NamedTuple):
    """A plan's working arrays. After a stretch they describe its first step."""

    chains: Floats
    omega: Floats
    pairs: Floats  # (2, S·A) Q̃ and σ
    states: int
    draws: int  # for each sample


def backwards(
    recipe: Recipe,
    data: statistics.Statistics | Interpolated,
    seen: scales.Seen,
    room: Room,
    stops: list[int],
    rng: np.random.Generator,
) -> Iterator[int]:
    """Plan from the last step back, and pause at each of these increasing steps."""
    horizon, pooled, given, explorer = recipe
    value, end = np.zeros(room.states), horizon
    how = pooled, given, seen, explorer, room.chains, room.omega
    at_once = max(_DRAWS_AT_ONCE // (explorer.samples * room.draws + room.states), 1)
    for stop in reversed(stops):
        while steps := min(end - stop, at_once):
            end -= steps
            noise = rng.standard_normal((steps, explorer.samples, room.draws))
            ties = np.zeros((steps, room.states))  # the policy breaks its own
            unused = np.empty(ties.shape, np.int32)
            iterate(data, *how, noise, ties, end, value, unused, room.pairs, NO_MASK)
        yield stop
