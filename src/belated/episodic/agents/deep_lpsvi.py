"""Delayed-LPSVI with networks: Algorithm 2 of Kuang et al., for any state, and continuous actions.

The slides keep M chains of weights. Each plan forms targets y = r + V(x′), takes N Langevin steps
on the squared error, and acts on the largest of the M values. `_sweep` is those lines. It differs:

- Time is discounted, so that one network serves every step. A plan makes a sweep of value iteration
  for every few steps that have arrived, each on batches from the replay memory.
- V(x′) takes its action from the largest of the chains and its value from their slow average, as
  double Q-learning does. A largest value that feeds on itself grows without end in a network.
- A network soon agrees with itself on what it has not tried. So finite actions also get draws of a
  linear term from PSVI's posterior, which is wide for a pair of input and action that is untried.
- No list holds continuous actions, so an actor learns to draw good ones, as in soft actor-critic.
"""

import copy
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from belated.core import extras
from belated.core.agent import BuiltInAgent
from belated.core.archive import Snapshot
from belated.core.arrays import finite
from belated.core.errors import BelatedError, not_an_environment, refuse_vector_environment
from belated.core.memory import require as require_memory
from belated.core.options import Count, Fraction, NonNegative, Positive, Seed, Whole, checked
from belated.episodic.arrivals import Arrivals
from belated.episodic.checks import CheckedEpisode, check_horizon, read_episode
from belated.episodic.deep import spaces
from belated.episodic.deep.policies import NetworkPolicy, act, optimistic
from belated.episodic.deep.replay import Replay, Transitions
from belated.episodic.deep.scales import Scales, Units
from belated.episodic.problems.environment import time_limit
from belated.episodic.types import Episode, Policy
from belated.neural import langevin, networks
from belated.neural.compiled import compiled
from belated.neural.langevin import STEPS, Chain
from belated.neural.networks import Array, Weights, forward

_FIRST_STEPS = 200  # are played at random, since the units of states and rewards come from them
# Episodes are scarce early in a run, and CPU time is scarce later. So `updates` is multiplied by
# √(20,000 / steps), within these bounds.
_USUAL_STEPS, _UPDATE_FACTORS = 20_000, (0.4, 5.0)
# After this many steps η falls as 1 / √steps, down to this share, so that the values settle.
_DECAY_FROM, _LEAST_DECAY = 50_000, 0.25
_PRIOR = 2.0  # times a weight's first variance; under a wide one, a network learns replays by heart
# The effective horizon 1 / (1 − discount) is at least this. Where it rises, so many steps add 1.
_LEAST_HORIZON, _STEPS_TO_RAISE = 100, 500
_TARGET_RATE = 0.3  # by which a sweep moves the slow average
_LOOKAHEAD, _LENGTH_EACH = 3, 25  # rewards in a target: one for so many steps of an episode, to 3
_CAUTION = 0.5  # deviations of the chains, taken off an actor's value, since it seeks their errors
_ENTROPY = -0.4  # nats for each number of an action, which an actor is steered to
_FIRST_ENTROPY_WEIGHT = 0.2  # in units of reward
_ENTROPY_RATE = 0.05  # of its logarithm in a sweep, for each nat that an action's number is off
_DIVERGED = 100  # times the largest return or the discount's horizon, as a Bellman error


class Networks(NamedTuple):
    """All that training changes. `error` is the recent mean of the squared Bellman error."""

    chains: Chain
    average: Weights
    actor: Chain | None
    entropy_weight: Array
    error: Array


class Randomness(NamedTuple):
    """A sweep's Langevin `words`, and its linear draws (K, width, A) or its actor's noise."""

    words: Weights
    draws: Array


@compiled
def _sweep(
    old: Networks, data: Transitions, units: Units, random: Randomness, rates: Array
) -> Networks:
    """Form the targets, and take N Langevin steps of every chain. Rewards are in their unit."""
    step_size, temperature, steps = rates
    states, successors = units.inputs(data.states), units.inputs(data.successors)
    xp = states.__array_namespace__()

    def values(weights: Weights, states: Array, actions: Array) -> Array:
        """Return each chain's Q(x, a), as (M, B)."""
        if old.actor:
            return forward(weights, xp.concat([states, actions], axis=1))[..., 0]
        every = forward(weights, states)
        return (every * (actions == xp.arange(every.shape[-1]))).sum(axis=-1)

    # y = r + V(x′)
    if old.actor:
        best, log_densities = act(old.actor.position, successors, random.draws[0])
        later = values(old.average, successors, best)
        bonus = -old.entropy_weight * log_densities - _CAUTION * later.std(axis=0)
    else:
        largest, bonuses = optimistic(old.chains.position, random.draws, successors)
        best = xp.where(data.masks, largest, -xp.inf).argmax(axis=1, keepdims=True)
        later = values(old.average, successors, best)
        bonus = xp.take_along_axis(bonuses, best, axis=1)[:, 0]
    targets = data.returns + data.discounts * (later.mean(axis=0) + bonus)

    # The loss is −log posterior times σ² / steps, where σ² is the Bellman error's variance.
    share = old.error / steps

    def loss(weights: Weights, batch: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        errors = ((values(weights, *batch[:2]) - batch[2]) ** 2).mean(axis=1)
        prior = networks.penalty(weights) / _PRIOR
        return (errors.sum() + share * prior) / 2, errors.mean()

    # w ← w − η ∇L(w) + √(2ηγ) ε, N times
    batches = _split((states, data.actions, targets), STEPS)
    chains, errors = langevin.run(
        old.chains, loss, batches, step_size, temperature * share, random.words
    )
    average = [
        {key: part + _TARGET_RATE * (new[key] - part) for key, part in layer.items()}
        for layer, new in zip(old.average, chains.position, strict=True)
    ]
    new = old._replace(chains=chains, average=average, error=0.9 * old.error + 0.1 * errors.mean())
    if not old.actor:
        return new

    # π(x) = argmax Q(x, ·), with an entropy that is steered to its target
    def actor_loss(actor: Weights, batch: tuple[Array, Array]) -> tuple[Array, Array]:
        actions, log_densities = act(actor, *batch)
        worth = values(chains.position, batch[0], actions).mean(axis=0)
        return (old.entropy_weight * log_densities - worth).mean(), log_densities.mean()

    half = [part[: STEPS // 2] for part in _split((states, random.draws[1]), STEPS)]
    actor, log_densities = langevin.run(old.actor, actor_loss, half, step_size)
    lacking = (log_densities.mean() / data.actions.shape[1] + _ENTROPY).clip(-1, 1)
    return new._replace(
        actor=actor, entropy_weight=old.entropy_weight * xp.exp(_ENTROPY_RATE * lacking)
    )


def _split(columns: tuple[Array, ...], count: int) -> list[Array]:
    return [column.reshape(count, -1, *column.shape[1:]) for column in columns]


class DeepLPSVI(BuiltInAgent):
    """Langevin posterior sampling value iteration with networks. It needs the extra `deep`.

    Args:
        env: Only its spaces and its time limit are read.
        horizon: The most steps in an episode, if not the time limit.
        chains: M, the networks that are sampled.
        draws: Those of the linear term, for finite actions. With 0 there is none.
        temperature: γ. At 1 a chain samples the posterior, and at 0 it only descends.
        step_size: η, for Adam's preconditioned step.
        discount: The weight of a reward that comes one step later. By default 0.99, which for
            an action of several numbers rises with the data, to at most 1 − 3 / horizon.
        width: Of each of a network's two hidden layers.
        batch: The replayed steps in one Langevin step.
        updates: Langevin steps for each step that arrives. By default 0.5 for finite actions, 1 for
            an action of one number, and 4 for one of more.
        memory: The latest steps that are kept. By default a million, or what fits in 1 GB.
    """

    name = "deep-lpsvi"
    _setting = "episodic"

    @checked
    def __init__(
        self,
        env: Any,
        horizon: Count | None = None,
        seed: Seed | None = None,
        *,
        chains: Count = 2,
        draws: Whole = 8,
        temperature: NonNegative = 0.01,
        step_size: Fraction = 1e-3,
        discount: Fraction | None = None,
        width: Count = 96,
        batch: Count = 96,
        updates: Positive | None = None,
        memory: Count | None = None,
    ) -> None:
        super().__init__(np.random.default_rng(seed))
        self._options = {
            "chains": chains,
            "draws": draws,
            "temperature": temperature,
            "step_size": step_size,
            "discount": discount,
            "width": width,
            "batch": batch,
            "updates": updates,
            "memory": memory,
        }
        if not hasattr(env, "observation_space") or not hasattr(env, "action_space"):
            raise not_an_environment(env)
        refuse_vector_environment(env)
        self._states, self._actions = copy.deepcopy((env.observation_space, env.action_space))
        row, outputs = spaces.row_of(self._states), spaces.count_outputs(self._actions)
        self.horizon = check_horizon(horizon or time_limit(env))
        extras.require("deep")
        inputs, self._choices = row[0], 0 if isinstance(self._actions, Box) else outputs
        require_memory(
            (chains + 1) * (inputs + outputs + width) * (4 * width + STEPS * batch)
            + inputs * self._choices * (draws + 4),
            "the networks and their batches",
            "use fewer chains or draws, or a smaller width or batch",
        )
        self._has_vector_actions = not self._choices and outputs > 1
        self._replay = Replay(memory, self.horizon, row, outputs, self._choices)
        self._scales = Scales.empty(inputs, self._choices or 1)
        self._plans, self._owed = 0, 0.0  # Langevin steps
        self._arrivals = Arrivals()

    @cached_property
    def _networks(self) -> Networks:
        """Drawn at the first plan, so that copies which are given other seeds start apart."""
        inputs, outputs = spaces.row_of(self._states)[0], spaces.count_outputs(self._actions)
        hidden = [self._options["width"]] * 2
        actor, sizes = None, [inputs, *hidden, outputs]
        if not self._choices:
            actor = langevin.start(networks.initial(self._rng, [inputs, *hidden, 2 * outputs], 1))
            sizes = [inputs + outputs, *hidden, 1]
        weights = networks.initial(self._rng, sizes, self._options["chains"])
        first = np.array(_FIRST_ENTROPY_WEIGHT, np.float32), np.ones((), np.float32)
        return Networks(langevin.start(weights), weights, actor, *first)

    def plan(self) -> Policy:
        """Train on what has arrived, and return the next policy. Its id counts those before it."""
        for episode in self._arrivals.release():
            self._store(episode)
        units = self._scales.units()
        while self._owed >= STEPS and self._scales.steps >= _FIRST_STEPS:
            self._train(units)
            self._owed -= STEPS
        trained = self._networks.actor or self._networks.chains
        self._arrivals.send(self._plans)
        self._plans += 1
        return NetworkPolicy(
            self._plans - 1,
            self.horizon,
            self._states,
            self._actions,
            int(self._rng.integers(2**62)),
            units._replace(centres=units.centres + self._scales.origin),
            trained.position if trained.count else None,
            self._linear_draws(units) if self._choices else None,
        )

    def learn(self, episode: Episode) -> None:
        """Take in an episode, of any policy and in any order. A refused one changes nothing."""
        checked = read_episode(episode, self._read, self.horizon, self._choices)
        if len(checked.rewards) and self._arrivals.receive(checked):
            self._store(checked)

    def _store(self, checked: CheckedEpisode) -> None:
        rewards, options = checked.rewards, self._resolved()
        checked = checked._replace(states=self._scales.from_origin(checked.states))
        self._replay.add(checked)
        choices = checked.actions[:, 0] if self._choices else np.zeros(len(rewards))
        self._scales.add(checked.states, choices.astype(int), rewards, options["discount"])
        pace = np.clip((_USUAL_STEPS / self._scales.steps) ** 0.5, *_UPDATE_FACTORS)
        self._owed += len(rewards) * float(pace) * options["updates"]

    def _read(self, episode: Episode) -> tuple[Array, Array, Array]:
        states = spaces.flatten(self._states, episode.states)
        self._replay.check(states)
        actions = spaces.to_outputs(self._actions, episode.actions)
        return states, actions, finite("rewards", episode.rewards)

    def _train(self, units: Units) -> None:
        """Make one sweep of value iteration, or raise if training has diverged."""
        old, options, scales, rng = self._networks, self._resolved(), self._scales, self._rng
        count = STEPS * options["batch"]
        # Rewards past the first are those of older policies, which matters most in a short episode.
        lookahead = min(max(scales.longest // _LENGTH_EACH, 1), _LOOKAHEAD)
        data = self._replay.sample(
            rng,
            count,
            lookahead,
            options["discount"],
            scales.baseline(),
            recent=self._has_vector_actions,
        )
        data = data._replace(
            returns=np.float32(data.returns / scales.reward()), discounts=np.float32(data.discounts)
        )
        if self._choices:
            draws = self._linear_draws(units)
        else:
            draws = rng.standard_normal((2, *data.actions.shape), np.float32)
        random = Randomness(langevin.noise(rng, old.average), draws)
        step_size = options["step_size"] * np.clip(
            (_DECAY_FROM / scales.steps) ** 0.5, _LEAST_DECAY, 1
        )
        rates = np.array([step_size, options["temperature"], scales.steps], np.float32)
        trained = _sweep(old, data, units, random, rates)
        # No true value is near this bound, and NaN fails it too.
        bound = _DIVERGED * max(
            scales.return_scale(), 1 / max(1 - options["discount"], 1 / self.horizon)
        )
        policy = (trained.actor or trained.chains).position
        finite_weights = all(np.isfinite(part).all() for one in policy for part in one.values())
        if not (finite_weights and trained.error**0.5 < bound):
            raise BelatedError(
                f"training has diverged after {scales.steps:,} steps, so there is no new policy; "
                "start again with a smaller step_size, temperature or discount"
            )
        self._networks = trained

    def _linear_draws(self, units: Units) -> Array:
        """Return draws (K, width, A) from N(0, Ω⁻¹), with the diagonal Ω = Σ x² / σ² + λ.

        Under the prior, a typical state's value is as uncertain as the largest return so far.
        """
        scales, count = self._scales, self._options["draws"]
        visits = scales.visits(units).T
        length = max(visits.sum() / max(scales.steps, 1), 1)  # the mean of ‖x‖²
        ridge = length / scales.return_scale() ** 2
        deviations = (visits / max(self._networks.error, 1e-12) + ridge) ** -0.5 * (count > 0)
        return np.float32(deviations * self._rng.standard_normal((max(count, 1), *visits.shape)))

    def _resolved(self) -> dict[str, Any]:
        usual = {"updates": 0.5 if self._choices else 1, "discount": 1 - 1 / _LEAST_HORIZON}
        if self._has_vector_actions:
            # In locomotion, fewer updates never find a gait. A long horizon from the start rewards
            # standing still, and a short one throughout does not see a fall coming.
            far = min(self._scales.steps / _STEPS_TO_RAISE, self.horizon / 3)
            usual = {"updates": 4, "discount": 1 - 1 / max(far, _LEAST_HORIZON)}
        return self.options | {key: self._options[key] or value for key, value in usual.items()}

    def _describe_problem(self) -> Snapshot:
        states, actions = map(spaces.describe, (self._states, self._actions))
        return {"states": states, "actions": actions, "horizon": self.horizon}

    @classmethod
    def _arguments(cls, saved: Snapshot, features: object) -> dict[str, Any]:
        states, actions = (spaces.restore(saved[key]) for key in ("states", "actions"))
        env = SimpleNamespace(observation_space=states, action_space=actions)
        return {"env": env, "horizon": saved["horizon"]}

    def _state_dict(self) -> Snapshot:
        memory = {"replay": self._replay.state_dict(), "scales": vars(self._scales)}
        memory["arrivals"], drawn = self._arrivals.state_dict(), vars(self).get("_networks")
        return memory | {"networks": drawn, "plans": self._plans, "owed": self._owed}

    def _load_state_dict(self, saved: Snapshot) -> None:
        self._replay.load_state_dict(saved["replay"])
        self._scales = Scales(**saved["scales"])
        if drawn := saved["networks"]:
            chains = {key: drawn[key] and Chain(**drawn[key]) for key in ("chains", "actor")}
            self._networks = Networks(**drawn | chains)
        self._plans, self._owed = saved["plans"], saved["owed"]
        self._arrivals.load_state_dict(saved["arrivals"])
