"""The databases and the traffic that the live learner's benchmarks share."""

import tempfile
import uuid
from contextlib import ExitStack, contextmanager

import numpy as np
import polars as pl

import belated
from tests.live.store.cluster import Cluster, find_programs

ACTIONS = ["coupon", "free-shipping", "instalments", "nothing"]


@contextmanager
def databases():
    """Yield, for each kind of database, a function that returns the address of a new one."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        kinds = {"SQLite": lambda: f"{folder}/{uuid.uuid4().hex}.db"}
        if programs := find_programs():
            kinds["PostgreSQL"] = stack.enter_context(Cluster(programs)).create_database
        yield kinds


def visitors(count, seed=0):
    rng = np.random.default_rng(seed)
    countries, prices = rng.choice(["DE", "FR", "US"], count), rng.integers(500, 20_000, count)
    return pl.DataFrame({"country": countries, "price_cents": prices})


def taught(address, count=5000, name="default", **options):
    """Return a learner with that many decisions, each for a subject, and a reward for a tenth."""
    learner = belated.Learner(address, name, "7d", **options)
    ids, subjects = ([f"{kind}{number}" for number in range(count)] for kind in "ds")
    learner.decide_many(ACTIONS, visitors(count), ids=ids, subjects=subjects)
    learner.reward_many(pl.DataFrame({"id": ids[::10], "value": 1.0}))
    learner.decide_many(ACTIONS, visitors(1))  # which waits for the model
    return learner
