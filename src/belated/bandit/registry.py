"""The bandit agents and problems by name, and the setting as the lab sees it."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

from belated.bandit.agents.linucb import LinUCB
from belated.bandit.agents.pslb import PSLB
from belated.bandit.agents.random import Random
from belated.bandit.loop import play
from belated.bandit.problems.conversions import Conversions
from belated.bandit.problems.linear import LinearBandit
from belated.bandit.types import Agent, Problem
from belated.core import seeds
from belated.core.setting import Setting, Stretch
from belated.delays import laws
from belated.delays.registry import Delay, stream


def _stretches(
    agent: Agent, problem: Problem, delay: Delay, seed: int, lengths: Sequence[int]
) -> Iterator[Stretch]:
    delays = stream(delay, seeds.stream(seed, "delays"))
    rounds = play(agent, problem, delays, seeds.stream(seed, "dynamics"))
    for length in lengths:
        value = best = 0.0
        for chosen, highest in itertools.islice(rounds, length):
            value, best = value + chosen, best + highest
        yield Stretch(value, best=best)


@cache
def _warm_up() -> None:
    problem = LinearBandit()
    # A window compiles the regression by age, and ten rounds reach the compiled round.
    for agent in (PSLB(problem.dim, 100), PSLB(problem.dim, sampler="langevin")):
        next(_stretches(agent, problem, laws.none(), 0, [10]))


BANDIT = Setting(
    name="bandit",
    unit="round",
    length=50_000,
    problems={"linear-bandit": LinearBandit, "conversions": Conversions},
    agents={agent.name: agent for agent in (PSLB, LinUCB, Random)},
    methods=("choose", "learn"),
    owns=lambda problem: all(hasattr(problem, part) for part in ("dim", "window", "rounds")),
    arguments=lambda agent, problem, delay: ((), {"dim": problem.dim, "window": problem.window}),
    play=_stretches,
    warm_up=_warm_up,
)
