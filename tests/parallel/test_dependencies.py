"""Whatever a user's objects hold has a digest, and it is the same in every process."""

import os
import subprocess
import sys
from pathlib import Path

from belated.parallel import dependencies

SCRIPT = """
import abc, collections, dataclasses, enum, functools, logging, re, typing
import gymnasium, numba, numpy as np
from belated.parallel import dependencies

LOG, RATE = logging.getLogger("mine"), {rate}
size = np.random.default_rng()  # shares a name with an attribute

class Kind(enum.Enum):
    ONE = 1

class Point(typing.NamedTuple):
    x: int

@numba.njit
def fast(x):
    return x * RATE

@dataclasses.dataclass
class Agent(abc.ABC):
    counts: dict = dataclasses.field(default_factory=lambda: collections.defaultdict(int))
    names = {{"a", "b", "c"}}
    pattern = re.compile("a+")

    @functools.cached_property
    def size(self):
        return np.zeros(3, dtype=float).size

    @staticmethod
    @functools.cache
    def slow(x):
        return x in {{"p", "q", "r"}}

    def plan(self):
        LOG.info("%s", [Kind.ONE, Point(1), super().__repr__()])
        return fast(1)

things = Agent, Agent(), gymnasium.make("FrozenLake-v1"), np.random.default_rng(0)
print(dependencies.find(*things).digest)
"""


def test_a_scripts_digest_follows_its_values_and_not_its_process():
    def digest(rate, hash_seed):
        line = [sys.executable, "-c", SCRIPT.format(rate=rate)]
        return subprocess.check_output(line, env=os.environ | {"PYTHONHASHSEED": hash_seed})

    assert digest(1, "1") == digest(1, "2") != digest(2, "1")


def test_a_spec_names_a_module_only_if_a_class_or_an_id_follows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in ("log.py", "poisson.py", "agents.py", "worlds.py", "shop.py", "lags.csv", "Agent"):
        Path(name).touch()
    specs = "log:lags.csv", "poisson:5", "agents:Agent", "worlds:Maze-v0", "shop:late-arrivals"
    assert set(dependencies.find(*specs, built_in={"shop"}).modules) == {"agents", "worlds"}
