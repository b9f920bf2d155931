"""`belated.check_agent`: whether a user's agent keeps the contract that the loops rely on."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from belated.core import registry
from belated.core.errors import BelatedError, describe
from belated.core.setting import Setting
from belated.core.specs import Spec
from belated.delays.registry import make_delay
from belated.episodic.checks import check_policy
from belated.episodic.types import Episode
from belated.lab.runs.job import Job
from belated.lab.settings import SETTINGS
from belated.lab.specs.agents import make_agent, view_of
from belated.lab.specs.problems import make_problem, release

# FrozenLake's episodes end early, and `conversions` has a window and reports only successes.
_PROBLEMS = {
    "episodic": ["riverswim", "FrozenLake-v1:horizon=20"],
    "bandit": ["linear-bandit", "conversions:late-arrivals"],
    "continuing": ["riverswim-continuing"],
}
_DELAYS = {
    "learns from prompt feedback": "none",
    "acts with no feedback": "none:lost=1",
    "learns from feedback that is late, out of order or lost": "uniform:0,30,lost=0.1",
}
_HINTS = {
    "riverswim-continuing": ". There `observe` gets a total for each state; "
    "if it takes one number, give problem='riverswim-continuing:feedback=total'"
}
_LENGTH = 100


def check_agent(agent: Any, problem: Any = None) -> list[str]:
    """Check that an agent keeps the contract that `run` relies on.

    Args:
        agent: A class, or a spec such as `module:Class`. With `problem`, it may also be an agent
            that was built for that problem, or a function that builds one.
        problem: The problem to try the agent on. By default, small problems of the setting whose
            methods the agent has.

    Returns:
        A sentence for each rule that the agent kept.

    Raises:
        BelatedError: The agent broke a rule. The message names the first one.
    """
    rules: dict[str, None] = {}
    for one in _PROBLEMS[_setting_of(agent).name] if problem is None else [problem]:
        setting, built = make_problem(one, 0)
        try:
            for rule, check in _checks(agent, one, setting, built):
                with _reported_as_broken(agent, one, rule):
                    check()
                rules[rule] = None
        finally:
            release(built)
    return list(rules)


def _setting_of(agent: Any) -> Setting:
    if isinstance(agent, str):
        known = {name: maker for one in SETTINGS.values() for name, maker in one.agents.items()}
        agent, _ = registry.find("agent", Spec.parse(agent), known)
    for setting in SETTINGS.values():
        if all(hasattr(agent, method) for method in setting.methods):
            if not isinstance(agent, type):
                raise BelatedError("this agent is already built; give its class, or its problem")
            return setting
    needs = "; ".join(f"{' and '.join(one.methods)} if {one.name}" for one in SETTINGS.values())
    raise BelatedError(
        f"{registry.label(agent)} lacks an agent's methods, which are {needs}. "
        "If it is a function that builds an agent, give problem= too"
    )


def _checks(
    agent: Any, given: Any, setting: Setting, problem: Any
) -> Iterator[tuple[str, Callable[[], object]]]:
    def build() -> Any:
        return make_agent(agent, setting, view_of(setting, problem), make_delay("none"), 0)

    def values(delay: str) -> Any:
        return Job(given, agent, make_delay(delay), _LENGTH, 0).run().values

    def check_repeatable() -> None:
        if not np.array_equal(values("poisson:5"), values("poisson:5")):
            raise BelatedError(
                "two runs of one seed differ; draw from np.random.default_rng(seed), "
                "and keep no state in the class or the module"
            )

    yield "is built from the lab's arguments", build
    for rule, delay in _DELAYS.items():
        yield rule, partial(values, delay)
    yield "gives the same numbers for the same seed", check_repeatable
    if setting.name == "episodic":
        yield (
            "returns policies that never change",
            lambda: _check_policies_are_immutable(build(), problem),
        )
    if setting.name == "bandit":
        yield "gives each choice an id of its own", lambda: _check_ids_are_unique(build(), problem)


def _check_policies_are_immutable(agent: Any, problem: Any) -> None:
    def actions_of(policy: Any, episode: Episode) -> list[Any]:
        act, rng, actions = check_policy(policy), np.random.default_rng(0), []
        for step, state in enumerate(episode.states[:-1]):
            plain = state.item() if isinstance(state, np.generic) else state
            mask = None if episode.masks is None else np.asarray(episode.masks)[step]
            actions.append(copy.deepcopy(act(step, plain, rng, mask)))
        return actions

    rng, earlier = np.random.default_rng(0), []
    for _ in range(_LENGTH):
        episode, _ = problem.play(policy := agent.plan(), rng)
        earlier.append((policy, episode, actions_of(policy, episode)))
        agent.learn(copy.deepcopy(episode))
    if not all(_same(actions_of(policy, episode), actions) for policy, episode, actions in earlier):
        raise BelatedError(
            "a policy acted differently later on, as it would in a slow rollout; let plan() copy "
            "what the policy reads, and let the policy draw from its rng argument alone"
        )


def _same(first: object, second: object) -> bool:
    """Compare actions, which may be arrays, or tuples and dictionaries of them."""
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


def _check_ids_are_unique(agent: Any, problem: Any) -> None:
    rounds = problem.rounds(np.random.default_rng(0))
    if len({agent.choose(next(rounds).arms).id for _ in range(_LENGTH)}) < _LENGTH:
        raise BelatedError("an id came twice, so a late reward cannot find its choice; count them")


@contextmanager
def _reported_as_broken(agent: Any, problem: Any, rule: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise BelatedError(
            f"{registry.label(agent)} fails the check that it {rule}, "
            f"on {registry.label(problem)}: {describe(error)}{_HINTS.get(str(problem), '')}"
        ) from error
