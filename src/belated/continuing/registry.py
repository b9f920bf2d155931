"""The continuing agents and problems by name, and the setting as the lab sees it."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from belated.continuing import arrivals
from belated.continuing.agents.dpsrl import DPSRL
from belated.continuing.agents.ducrl2 import DUCRL2, NEEDS_STATES, UCRL2
from belated.continuing.agents.psrl import PSRL
from belated.continuing.agents.random import Random
from belated.continuing.loop import play
from belated.continuing.problems.garnet import garnet
from belated.continuing.problems.junction import junction
from belated.continuing.problems.riverswim import riverswim
from belated.continuing.problems.storefront import storefront
from belated.continuing.problems.tabular import Tabular
from belated.continuing.types import Agent
from belated.core import seeds
from belated.core.errors import BelatedError
from belated.core.registry import Maker
from belated.core.setting import Setting, Stretch
from belated.delays import laws
from belated.delays.registry import Delay


def _arguments(agent: Maker, problem: Tabular, delay: Delay) -> tuple[tuple[()], dict[str, Any]]:
    told: dict[str, Any] = {"states": problem.states, "actions": problem.actions}
    if agent is DUCRL2:  # the paper's learner is given d
        if problem.feedback == "total":
            raise BelatedError(NEEDS_STATES)
        spillover = arrivals.spillover(delay, problem.arrival)
        told["spillover"] = spillover if spillover < math.inf else None
    return (), told


def _stretches(
    agent: Agent, problem: Tabular, delay: Delay, seed: int, lengths: Sequence[int]
) -> Iterator[Stretch]:
    channels = problem.states if problem.feedback == "per-state" else 1
    in_flight = arrivals.in_flight(delay, problem.arrival, channels, seeds.stream(seed, "delays"))
    return play(agent, problem, in_flight, seeds.stream(seed, "dynamics"), lengths)


@cache
def _warm_up() -> None:
    for problem in (riverswim(arrival="spread"), riverswim(arrival="lump")):
        for agent in (DPSRL, DUCRL2, PSRL):
            next(_stretches(agent(problem.states, problem.actions), problem, laws.none(), 0, [2]))


CONTINUING = Setting(
    name="continuing",
    unit="step",
    length=100_000,
    problems={
        "riverswim-continuing": riverswim,
        "garnet": garnet,
        "storefront": storefront,
        "junction": junction,
    },
    agents={agent.name: agent for agent in (DPSRL, DUCRL2, UCRL2, PSRL, Random)},
    methods=("act", "observe"),
    owns=lambda problem: isinstance(problem, Tabular),
    arguments=_arguments,
    play=_stretches,
    warm_up=_warm_up,
)
