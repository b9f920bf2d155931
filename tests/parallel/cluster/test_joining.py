"""A real cluster, whose nodes share no folder with the caller."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import belated
from belated import BelatedError
from belated.delays.registry import make_delay
from belated.lab.runs.job import Job
from belated.parallel.cluster import RayExecutor
from belated.parallel.scheduler import worker_count
from tests.lab.training.simulators import Counting
from tests.parallel.cluster.nodes import Cluster, needs_ray, wait_until

pytestmark = [needs_ray, pytest.mark.xdist_group("ray-cluster")]

AGENT = """
import numpy as np
from tastes.actions import favourite

class Stubborn:
    def __init__(self, features, horizon, seed):
        self.rng = np.random.default_rng(seed)

    def plan(self):
        action = favourite(self.rng)
        return lambda step, state, rng: action

    def learn(self, episode):
        pass
"""


@pytest.fixture(scope="module")
def cluster():
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        cluster = Cluster(Path(folder))
        for name in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN"):
            patch.setenv(name, cluster.environment[name])
        try:
            cluster.start("head")
            yield cluster
        finally:
            cluster.stop()


def gate(folder):
    """Return a task that says which node it has reached, and waits until it is let through."""

    def wait():
        (folder / os.environ["NODE"]).touch()
        while not (folder / "open").exists():
            time.sleep(0.05)
        return os.environ["NODE"]

    return wait


def write_project(folder):
    (folder / "tastes").mkdir(parents=True)
    (folder / "tastes/__init__.py").touch()
    (folder / "tastes/actions.py").write_text("def favourite(rng): return int(rng.integers(2))")
    (folder / "stubborn.py").write_text(AGENT)
    rng = np.random.default_rng(0)
    for name in ("near", "far"):
        transitions, rewards = rng.dirichlet(np.ones(3), (3, 2)), rng.random((3, 2))
        np.savez(folder / f"{name}.npz", transitions=transitions, rewards=rewards)


def test_runs_give_the_serial_numbers_without_the_users_disk_and_despite_a_killed_node(
    cluster, tmp_path, monkeypatch
):
    project = tmp_path / "project"
    write_project(project)
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    problems = [
        "near.npz:horizon=4",
        f"{project}/far.npz:horizon=4",
        "../project/far.npz:horizon=3",
    ]
    delay = make_delay("poisson:3")
    jobs = [Job(one, "stubborn:Stubborn", delay, 30, seed) for seed, one in enumerate(problems)]
    serial = [job.run().values for job in jobs]
    cluster.start("second")
    with RayExecutor(cluster.address) as executor:
        assert worker_count(executor) == 2
        held = [executor.submit(gate(tmp_path)) for _ in range(2)]
        runs = [executor.submit(Job.run, job) for job in jobs]
        project.rename(tmp_path / "out-of-reach")
        wait_until(lambda: (tmp_path / "head").exists() and (tmp_path / "second").exists())
        cluster.kill("second")
        (tmp_path / "open").touch()
    assert [future.result() for future in held] == ["head", "head"]
    for future, values in zip(runs, serial, strict=True):
        np.testing.assert_array_equal(future.result().values, values)
    wait_until(lambda: not list((cluster.folder / "head").glob("belated-worker-*")), 20)


def test_a_node_with_another_belated_or_none_is_refused(cluster, tmp_path, monkeypatch):
    package = tmp_path / "belated/__init__.py"
    package.parent.mkdir()
    package.write_text("__version__ = '0.0.1'")
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
    cluster.start("stale", PYTHONPATH=str(tmp_path))
    try:
        with pytest.raises(BelatedError, match=r"127.0.0.1 has Belated 0.0.1, and this is"):
            RayExecutor("auto")
        package.write_text("raise ModuleNotFoundError('belated')")
        with pytest.raises(BelatedError, match="has no Belated"):
            RayExecutor(cluster.address)
    finally:
        cluster.kill("stale")


def test_another_version_of_ray_is_refused(cluster, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import ray; ray.__version__ = '2.0.0'")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BelatedError, match=r"Ray: 2\.0\.0 .* install the same Ray and Python"):
        RayExecutor(cluster.address)


def test_a_study_and_a_training_that_ray_kills_for_memory_fail_with_a_message(
    cluster, tmp_path, monkeypatch
):
    def slow():
        if "NODE" in os.environ:  # a study also tries its agent here
            time.sleep(60)

    class Slow(Counting):
        def __init__(self, features, horizon, seed):
            super().__init__()
            slow()

    monkeypatch.setenv("RAY_task_oom_retry_delay_base_ms", "0")
    with RayExecutor(cluster.address) as other, RayExecutor(cluster.address) as executor:
        other.submit(gate(tmp_path))  # which leaves the calls only the full node
        wait_until((tmp_path / "head").exists)
        # Ray's monitor finds this node over its threshold with no memory spent.
        cluster.start("full", RAY_memory_usage_threshold="0.001")
        try:
            with pytest.raises(BelatedError, match=r"seed 0: MemoryError: .* ran out of memory"):
                belated.run("riverswim", Slow, seeds=1, executor=executor)
            with pytest.raises(BelatedError, match=r"no rollout fits .* ran out of memory"):
                belated.train(slow, Counting(), 100, executor)
        finally:
            cluster.kill("full")
            (tmp_path / "open").touch()


def test_shutdown_finishes_what_runs_and_cancels_what_waits(cluster, tmp_path):
    with RayExecutor(cluster.address, workers=1) as executor:
        running, waiting = executor.submit(gate(tmp_path)), executor.submit(abs, 1)
        wait_until(running.running)
        executor.shutdown(wait=False, cancel_futures=True)
        (tmp_path / "open").touch()
    assert running.result(0) == "head"
    assert waiting.cancelled()
    with pytest.raises(RuntimeError, match="after shutdown"):
        executor.submit(abs, 1)
