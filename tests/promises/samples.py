"""Writes a small file of each stored kind: python -m tests.promises.samples FOLDER

Run it once for each new format version, into a new folder. A folder that exists is never rewritten.
Of the new one, keep the kinds whose format has changed.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from scipy import sparse

import belated
from belated.features import Function, Grid, OneHot, Table
from belated.lab.settings import SETTINGS
from tests.live.store.cluster import Cluster, find_programs

START, HOUR = 1_800_000_000.0, 3600.0
EPISODES, ROUNDS, STEPS = 300, 300, 3000
FUNCTION = Function(lambda state, action: np.eye(4)[2 * state + action], 4, 2)
FEATURES = {
    "table": Table(np.eye(4).reshape(2, 2, 4)),
    "sparse": Table(sparse.eye_array(4), actions=2),
    "grid": Grid(0, 1, 2),
    "function": FUNCTION,
}


class Copying(gymnasium.Env):
    """The states are 0 and 1 at random, and the action that equals the state pays 1."""

    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(2))
        return self.state, {}

    def step(self, action):
        reward, self.state = float(action == self.state), int(self.np_random.integers(2))
        return self.state, reward, False, False, {}


class Masked(Copying):
    """In state 0, only the action that pays is allowed."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {"action_mask": [1, self.state]}

    def step(self, action):
        return *super().step(action)[:-1], {"action_mask": [1, self.state]}


def trainee():
    return belated.PSVI(OneHot(2, 2), horizon=2, seed=0)


def write_agents():
    episodic, bandit, continuing = (setting.agents for setting in SETTINGS.values())
    for name, make in episodic.items():
        told = Copying() if name == "deep-lpsvi" else OneHot(2, 2)
        _episodes(make(told, 2, 0)).save(f"episodic-{name}.npz")
    for name, features in FEATURES.items():
        make = belated.LPSVI if name == "sparse" else belated.PSVI
        _episodes(make(features, 2, 0, samples=3)).save(f"episodic-on-{name}.npz")
    _episodes(belated.PSVI(OneHot(2, 2), 2, 0), Masked()).save("episodic-masked.npz")
    for name, make in bandit.items():
        _rounds(make(2, window=20, seed=0)).save(f"bandit-{name}.npz")
    _rounds(belated.PSLB(2, None, 0, sampler="langevin", half_life=500)).save("bandit-langevin.npz")
    for name, make in continuing.items():
        _steps(make(2, 2, seed=0), per_state=True).save(f"continuing-{name}.npz")
    _steps(belated.DPSRL(2, 2, 0), per_state=False).save("continuing-one-total.npz")
    _steps(belated.DPSRL(2, 2, 0), per_state=False, first=-100.0).save("continuing-scales.npz")


def _episodes(agent, env=None):
    env = env or Copying()
    for number in range(EPISODES):
        agent.learn(belated.rollout(env, agent.plan(), seed=number))
    return agent


def _rounds(agent):
    """Arm 1 pays 1. The last choice is left pending."""
    for _ in range(ROUNDS):
        agent.learn(*agent.choose(np.eye(2)))
    agent.choose(np.eye(2))
    return agent


def _steps(agent, per_state, first=0.0):
    """`first` is added to the first reward. The last action is left awaiting its outcome."""
    env = Copying()
    state, _ = env.reset(seed=0)
    for _ in range(STEPS):
        following, reward, *_ = env.step(agent.act(state))
        reward, first = reward + first, 0.0
        agent.observe(reward * np.eye(2)[state] if per_state else reward, state := following)
    agent.act(state)
    return agent


def write_learners(database, start=START):
    """Store every kind of event, in five learners."""
    now = [start]
    opened = {"clock": lambda: now[0], "seed": 0}
    with belated.Learner(database, "offers", "1d", holdout=0.1, half_life="30d", **opened) as shop:
        for number in range(40):
            taken = ["coupon", "reminder"][number % 2]
            context = {"country": "Österreich", "visits": number, "member": True}
            shop.decide(["coupon", "reminder"], context, id=f"d{number}", taken=taken)
            now[0] += HOUR
            if taken == "coupon":
                shop.reward(f"d{number}", 5.0, key="order")
        shop.reward("d38", 5.0, key="order")  # a duplicate
        shop.reward("d38", 7.5, key="order", replace=True)
        shop.reward("d1", 100.0)  # late
        shop.reward("awaited", 2.0)  # early
        offers = [{"id": "coupon", "features": {"price": 9.5}}, "reminder"]
        shop.decide(offers, id="open", subject="kept", default="reminder")
        shop.decide(offers, id="erased", subject="gone")
        shop.forget("gone")
    with belated.Learner(database, "course", "1d", horizon=2, **opened) as course:
        for step in ("first", "second"):
            course.decide(["short", "long"], id=step, journey="j", taken="long")
        course.reward("second", 1.0)
        course.finish("j")
    with belated.Learner(database, "mail", "1h", holdout=0.5, retention="2h", **opened) as mail:
        made = mail.decide_many(["short", "long"], [{"week": 1}] * 100, default="short")
        mail.reward_many(made.filter(action="long").select("id", value=2))
        now[0] += 3 * HOUR
        mail.decide(["short", "long"], id="kept")
        mail.status()
    with belated.Learner(database, "pages", "1d", explore=0.2, **opened) as pages:
        articles = [{"id": "paid", "cost": 0.25}, "news", "sport"]
        pages.rank(articles, slots=3, id="shown", subject="reader", deferred=True)
        pages.activate("shown")
        pages.reward_subject("reader", 1.0, key="click", action="paid")
        pages.reward_subject("stranger", 1.0, key="click")  # unmatched
        pages.decide(articles, id="unseen", deferred=True)
        pages.decide(articles, id="lost")
        pages.withdraw("lost")
    daily = {"period": "1d", "timezone": "Europe/Vienna"}
    with belated.Learner(database, "ads", "7d", **daily, **opened) as ads:
        for day in range(4):
            for state in ("east", "west"):
                ads.decide(["radio", "podcast"], state=state, subject="listener")
                ads.total(100.0 + day, at=now[0] - 24 * HOUR, state=state)
            now[0] += 24 * HOUR
        ads.total(90.0, at=now[0] - 48 * HOUR, state="east")  # a correction
        ads.decide(["radio", "podcast"], state="east", id="held")


def write_exports():
    """Export a learner of each kind. Their dates are past, so that an import takes them."""
    start = START - 24_000 * HOUR
    Path("exports").mkdir()
    with tempfile.TemporaryDirectory() as folder:
        write_learners(database := f"{folder}/past.db", start)
        for name in ("offers", "ads"):
            with belated.Learner(database, name, clock=lambda: start + 139 * HOUR) as learner:
                for suffix in ("csv", "parquet"):
                    learner.export(f"exports/{name}.{suffix}")


def write_results():
    problems, delays = ["riverswim", "linear-bandit", "garnet"], "poisson:5,lost=0.1"
    belated.run(problems, None, delays, 50, seeds=2, out="results", points=5)
    tuned = belated.tune("riverswim", "ucbvi", {"nu": [0.5, 1]}, delays, 50, seeds=2)
    belated.run("riverswim", {"Tuned": tuned}, delays, 50, seeds=2, out="tuned", points=5)


def write_dump(path):
    with Cluster(find_programs()) as cluster:
        write_learners(url := cluster.create_database())
        command = [cluster.programs / "pg_dump", "--no-owner", "--no-privileges", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Older versions of psql do not know the commands that newer dumps are wrapped in.
    wrapping = ("\\restrict", "\\unrestrict", "--", "\n")
    Path(path).write_text("".join(line for line in lines if not line.startswith(wrapping)))


if __name__ == "__main__":
    Path(sys.argv[1], "agents").mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        with contextlib.chdir("agents"):
            write_agents()
        belated.train(Copying, trainee(), 40, workers=1, checkpoint="checkpoint.npz", seed=0)
        write_results()
        write_learners("learners.db")
        write_exports()
        write_dump("learners.sql")
