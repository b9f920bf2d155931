"""For each setting: the task that a peer is given, Belated's turn, and the regret of either."""

import itertools
import time
from dataclasses import asdict, dataclass

import numpy as np

from belated.core import seeds
from belated.delays.registry import make_delay
from belated.episodic.registry import EPISODIC
from belated.lab.runs.job import POINTS
from belated.lab.specs.agents import make_agent
from belated.lab.specs.problems import make_problem
from benchmarks.peers.players import bandits
from benchmarks.peers.players.race import race


@dataclass(frozen=True)
class Contest:
    problem: str
    length: int

    def _parts(self, agent, seed, delay="none"):
        setting, problem = make_problem(self.problem, seed)
        setting.warm_up()
        return setting, problem, make_agent(agent, setting, problem, make_delay(delay), seed)


class MDP(Contest):
    """No peer takes delays here, so there are none.

    Choices are rows of (layer, state, action), and regret is the sum of their optimality gaps.
    """

    def task(self, seed):
        _, problem = make_problem(self.problem, seed)
        return problem.tables._asdict() | {"length": self.length, "seed": seed}

    def _seconds(self, agent, seed):
        """Time the loop of `belated.run`, with the stretches of its curve."""
        lengths = [len(part) for part in np.array_split(range(self.length), POINTS) if len(part)]
        for _ in range(2):  # the first turn compiles
            setting, problem, built = self._parts(agent, seed)
            started = time.process_time()
            list(setting.play(built, problem, make_delay("none"), seed, lengths))
            seconds = time.process_time() - started
        return seconds


class Episodic(MDP):
    unit = "episodes"

    def task(self, seed):
        _, problem = make_problem(self.problem, seed)
        table = getattr(problem.features, "array", ())
        return super().task(seed) | {"horizon": problem.horizon, "features": table}

    def play(self, agent, seed):
        choices = []

        def noting(index, episode, rng):
            choices.extend(zip(itertools.count(), episode.states, episode.actions))
            return 0

        setting, problem, built = self._parts(agent, seed)
        list(setting.play(built, problem, noting, seed, [self.length]))
        return {"seconds": self._seconds(agent, seed), "choices": np.array(choices)}

    def regret(self, seed, choices):
        _, problem = make_problem(self.problem, seed)
        tables, gaps = problem.tables, []
        value = np.zeros(tables.means.shape[1])
        for step in reversed(range(problem.horizon)):
            onward = np.add.reduceat(tables.chances * value[tables.successors], tables.rows[:-1])
            q = (tables.means + onward.reshape(tables.means.shape))[step % len(tables.means)]
            value = q.max(axis=1)
            gaps.insert(0, value[:, None] - q)
        return np.array(gaps)[tuple(choices.T)].sum()


class Continuing(MDP):
    unit = "steps"

    def play(self, agent, seed):
        setting, problem, built = self._parts(agent, seed)
        choices, unnoted = [], problem.play

        def noting(*arguments):
            steps = unnoted(*arguments)
            choices.append(np.c_[0 * steps.actions, steps.states[:-1], steps.actions])
            return steps

        problem.play = noting
        list(setting.play(built, problem, make_delay("none"), seed, [self.length]))
        return {"seconds": self._seconds(agent, seed), "choices": np.concatenate(choices)}

    def regret(self, seed, choices):
        _, problem = make_problem(self.problem, seed)
        return (problem.optimum - problem.worth[None])[tuple(choices.T)].sum()


class Bandit(Contest):
    """Both sides meet the same arms, rewards and delays, in the same Python loop."""

    unit, delay = "rounds", "poisson:50"

    def _rounds(self, seed):
        _, problem = make_problem(self.problem, seed)
        return itertools.islice(problem.rounds(seeds.stream(seed, "dynamics")), self.length)

    def task(self, seed):
        arms, _, rewards, _ = map(np.array, zip(*self._rounds(seed), strict=True))
        delays = make_delay(self.delay).draw(seeds.stream(seed, "delays"), self.length)
        return {"arms": arms, "rewards": rewards, "delays": delays.astype(int), "seed": seed}

    def play(self, agent, seed):
        def ours(task):
            _, _, built = self._parts(agent, seed, self.delay)
            return list(task["arms"]), built.choose, built.learn

        return bandits.timed(ours)(self.task(seed))

    def regret(self, seed, choices):
        rounds = zip(self._rounds(seed), choices, strict=True)
        return sum(max(means) - means[arm] for (_, means, _, _), arm in rounds)


@dataclass(frozen=True)
class Race:
    """CPU seconds until a test of the policy reaches `floor`. It is tested `every` few episodes."""

    problem: str
    floor: float
    every: int
    limit: float  # seconds, at which a side that has not got there is stopped

    def task(self, seed):
        return asdict(self) | {"seed": seed, "delay": 10}

    def play(self, agent, seed):
        return race(self.task(seed), lambda env, seed: EPISODIC.agents[agent](env, seed=seed))
