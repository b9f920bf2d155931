"""The episodic agents and problems by name, and the setting as the lab sees it."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

from belated.core import seeds
from belated.core.setting import Setting, Stretch
from belated.delays import laws
from belated.delays.registry import Delay, stream
from belated.episodic.agents.lpsvi import LPSVI
from belated.episodic.agents.psvi import PSVI
from belated.episodic.agents.random import Random
from belated.episodic.agents.ucbvi import UCBVI
from belated.episodic.loop import play
from belated.episodic.problems.deep_sea import deep_sea
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.riverswim import riverswim
from belated.episodic.problems.synthetic import synthetic
from belated.episodic.types import Agent, Problem


def _stretches(
    agent: Agent, problem: Problem, delay: Delay, seed: int, lengths: Sequence[int]
) -> Iterator[Stretch]:
    delays = stream(delay, seeds.stream(seed, "delays"))
    values = play(agent, problem, delays, seeds.stream(seed, "dynamics"))
    return (Stretch(sum(itertools.islice(values, length))) for length in lengths)


@cache
def _warm_up() -> None:
    for problem in (synthetic(), riverswim()):  # dense statistics, and diagonal ones
        next(_stretches(PSVI(problem.features, problem.horizon), problem, laws.none(), 0, [2]))


EPISODIC = Setting(
    name="episodic",
    unit="episode",
    length=2000,
    problems={
        "synthetic": synthetic,
        "riverswim": riverswim,
        "deep-sea": deep_sea,
        "random-linear": random_linear,
    },
    agents={agent.name: agent for agent in (PSVI, LPSVI, UCBVI, Random)},
    methods=("plan", "learn"),
    owns=lambda problem: all(hasattr(problem, part) for part in ("features", "horizon", "play")),
    arguments=lambda agent, problem, delay: ((problem.features,), {"horizon": problem.horizon}),
    play=_stretches,
    warm_up=_warm_up,
)
