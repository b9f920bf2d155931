"""One set of names over both kinds of statistics, and the step from an episode to transitions."""

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.core.compiled import by_record, kernel
from belated.episodic.planning import dense, diagonal, scales
from belated.episodic.planning.dense import Dense
from belated.episodic.planning.diagonal import Diagonal

Statistics = Dense | Diagonal

add = by_record({Dense: dense.add, Diagonal: diagonal.add})
regress = by_record({Dense: dense.regress, Diagonal: diagonal.regress})
precision = by_record({Dense: dense.precision, Diagonal: diagonal.precision})
fit_noise = by_record({Dense: dense.fit_noise, Diagonal: diagonal.fit_noise})
predict = by_record({Dense: dense.predict, Diagonal: diagonal.predict})
measure = by_record({Dense: dense.measure, Diagonal: diagonal.measure})
doubt = by_record({Dense: dense.doubt, Diagonal: diagonal.doubt})


@kernel
def absorb(
    statistics: Statistics,
    seen: scales.Seen,
    pooled: bool,
    shape: tuple[int, int],
    states: Ints,
    actions: Ints,
    rewards: Floats,
    terminated: bool,
) -> None:
    """Add a checked episode of at least one step. `shape` is (S, A)."""
    scales.note(seen, states, rewards, terminated)
    steps = len(actions)
    layers, pairs, successors = np.empty((3, steps), np.int64)
    relative = np.empty(steps)
    for step in range(steps):
        layers[step] = 0 if pooled else step
        pairs[step] = states[step] * shape[1] + actions[step]
        relative[step] = rewards[step] - seen.rewards[0]
        successors[step] = states[step + 1]
    if terminated:
        successors[-1] = shape[0]
    add(statistics, layers, pairs, relative, successors)
