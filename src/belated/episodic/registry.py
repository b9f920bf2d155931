"""The episodic agents and problems by name, and the setting as the lab sees it."""

import inspect
import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from belated.core import seeds
from belated.core.errors import BelatedError
from belated.core.registry import Maker
from belated.core.setting import Setting, Stretch
from belated.delays import laws
from belated.delays.registry import Delay, stream
from belated.episodic.agents.batched_ucb import BatchedUCB
from belated.episodic.agents.deep_lpsvi import DeepLPSVI
from belated.episodic.agents.lpsvi import LPSVI
from belated.episodic.agents.psvi import PSVI
from belated.episodic.agents.random import Random
from belated.episodic.agents.reps import REPS
from belated.episodic.agents.tabular_ucb import TabularUCB
from belated.episodic.agents.ucbvi import UCBVI
from belated.episodic.loop import play
from belated.episodic.problems.deep_sea import deep_sea
from belated.episodic.problems.random_linear import random_linear
from belated.episodic.problems.riverswim import riverswim
from belated.episodic.problems.shifting import Shifting, shifting
from belated.episodic.problems.synthetic import synthetic
from belated.episodic.problems.view import View
from belated.episodic.types import Agent, Problem


def _arguments(agent: Maker, problem: View, delay: Delay) -> tuple[tuple[Any, ...], dict[str, Any]]:
    parameters = inspect.signature(agent).parameters
    if "env" in parameters and "features" not in parameters:
        return (), {"env": problem.spaces, "horizon": problem.horizon}
    try:
        return (problem.features,), {"horizon": problem.horizon}
    except BelatedError:
        if agent is not Random:
            raise
        return (problem.spaces,), {"horizon": problem.horizon}


def _stretches(
    agent: Agent, problem: Problem, delay: Delay, seed: int, lengths: Sequence[int]
) -> Iterator[Stretch]:
    delays = stream(delay, seeds.stream(seed, "delays"))
    values = play(agent, problem, delays, seeds.stream(seed, "dynamics"))
    for length, end in zip(lengths, itertools.accumulate(lengths), strict=True):
        best = None
        if isinstance(problem, Shifting):  # so that the regret so far is always against hindsight
            best = problem.hindsight(end) - problem.hindsight(end - length)
        yield Stretch(sum(itertools.islice(values, length)), best=best)


@cache
def _warm_up() -> None:
    """Compile the kernels of the problems and of the checks. An agent compiles its own."""
    problem = riverswim()
    next(_stretches(Random(problem.features, problem.horizon), problem, laws.none(), 0, [2]))


EPISODIC = Setting(
    name="episodic",
    unit="episode",
    length=2000,
    problems={
        "synthetic": synthetic,
        "riverswim": riverswim,
        "deep-sea": deep_sea,
        "random-linear": random_linear,
        "shifting": shifting,
    },
    agents={
        agent.name: agent
        for agent in (PSVI, LPSVI, DeepLPSVI, UCBVI, BatchedUCB, TabularUCB, REPS, Random)
    },
    methods=("plan", "learn"),
    owns=lambda problem: all(hasattr(problem, part) for part in ("horizon", "play")),
    arguments=_arguments,
    play=_stretches,
    warm_up=_warm_up,
    fallback=("deep-lpsvi", "deep"),
)
