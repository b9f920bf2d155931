"""Belated: reinforcement learning when feedback comes late.

The names here are the public ones, and all others are private. Each is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from belated import features as features
    from belated.bandit.agents.linucb import LinUCB as LinUCB
    from belated.bandit.agents.pslb import PSLB as PSLB
    from belated.bandit.types import Choice as Choice
    from belated.continuing.agents.dpsrl import DPSRL as DPSRL
    from belated.continuing.agents.ducrl2 import DUCRL2 as DUCRL2
    from belated.continuing.wrapper import DelayedReward as DelayedReward
    from belated.core.errors import BelatedError as BelatedError
    from belated.delays.episodes import DelayedEpisodes as DelayedEpisodes
    from belated.delays.wrappers import DelayedAction as DelayedAction
    from belated.delays.wrappers import DelayedObservation as DelayedObservation
    from belated.episodic.agents.deep_lpsvi import DeepLPSVI as DeepLPSVI
    from belated.episodic.agents.lpsvi import LPSVI as LPSVI
    from belated.episodic.agents.psvi import PSVI as PSVI
    from belated.episodic.agents.ucbvi import UCBVI as UCBVI
    from belated.episodic.rollout import rollout as rollout
    from belated.episodic.types import Episode as Episode
    from belated.episodic.types import Policy as Policy
    from belated.lab.contract import check_agent as check_agent
    from belated.lab.settings import load as load
    from belated.lab.solution import solve as solve
    from belated.lab.study.results import Results as Results
    from belated.lab.study.run import run as run
    from belated.lab.study.tuning import tune as tune
    from belated.lab.training.loop import train as train
    from belated.live.api.answers import Decision as Decision
    from belated.live.api.answers import Ranking as Ranking
    from belated.live.client.client import Client as Client
    from belated.live.learner import Learner as Learner
    from belated.logs import evaluate as evaluate
    from belated.logs import rehearse as rehearse
    from belated.parallel.cluster import RayExecutor as RayExecutor

__version__ = "0.2.0"

_HOMES = {
    "BelatedError": "core.errors",
    "Choice": "bandit.types",
    "Client": "live.client.client",
    "DPSRL": "continuing.agents.dpsrl",
    "DUCRL2": "continuing.agents.ducrl2",
    "Decision": "live.api.answers",
    "DeepLPSVI": "episodic.agents.deep_lpsvi",
    "DelayedAction": "delays.wrappers",
    "DelayedEpisodes": "delays.episodes",
    "DelayedObservation": "delays.wrappers",
    "DelayedReward": "continuing.wrapper",
    "Episode": "episodic.types",
    "LPSVI": "episodic.agents.lpsvi",
    "Learner": "live.learner",
    "LinUCB": "bandit.agents.linucb",
    "PSLB": "bandit.agents.pslb",
    "PSVI": "episodic.agents.psvi",
    "Policy": "episodic.types",
    "Ranking": "live.api.answers",
    "RayExecutor": "parallel.cluster",
    "Results": "lab.study.results",
    "UCBVI": "episodic.agents.ucbvi",
    "check_agent": "lab.contract",
    "evaluate": "logs",
    "load": "lab.settings",
    "rehearse": "logs",
    "rollout": "episodic.rollout",
    "run": "lab.study.run",
    "solve": "lab.solution",
    "train": "lab.training.loop",
    "tune": "lab.study.tuning",
}
__all__ = ["features", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "features":
        return importlib.import_module("belated.features")
    if name not in _HOMES:
        raise AttributeError(f"module 'belated' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"belated.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
