"""The limits on memory and cores, read from cgroup trees laid out as the kernel lays them out."""

import os

import proclimits
import pytest
from proclimits import _cgroup

from belated import BelatedError
from belated.core import memory
from belated.core.cores import cores

V1, V2 = "cgroup cgroup rw,memory,cpu", "cgroup2 cgroup2 rw"
UNLIMITED = {
    V1: {
        "memory.limit_in_bytes": 2**63 - 4096,
        "memory.usage_in_bytes": 0,
        "cpu.cfs_quota_us": -1,
        "cpu.cfs_period_us": 100_000,
    },
    V2: {"memory.max": "max", "memory.current": 0, "cpu.max": "max 100000"},
}


@pytest.fixture
def confine(tmp_path, monkeypatch):
    """Put this process in /job/step, on a machine of 64 GB whose 16 cores let it use 8."""

    def confine(version, level, limits):
        root = tmp_path / "cgroup"
        for group in ("", "job", "job/step"):
            (root / group).mkdir()
            for name, value in (UNLIMITED[version] | (limits if group == level else {})).items():
                (root / group / name).write_text(f"{value}\n")
        system = {
            "_PROC_SELF_CGROUP": ("4:memory,cpu" if version == V1 else "0:") + ":/job/step",
            "_PROC_SELF_MOUNTINFO": f"36 27 0:32 / {root} rw - {version}",
            "_PROC_MEMINFO": "MemTotal: 62500000 kB",
            "_SYS_CPU_ONLINE": "0-15",
        }
        for name, text in system.items():
            (tmp_path / name).write_text(f"{text}\n")
            monkeypatch.setattr(_cgroup, name, tmp_path / name)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
        forget()

    def forget():
        proclimits.clear_cache()
        memory._limit.cache_clear()

    yield confine
    forget()


@pytest.mark.parametrize("level", ["", "job", "job/step"])
@pytest.mark.parametrize(
    ("version", "limits"),
    [
        (V1, {"memory.limit_in_bytes": 4 * 10**9, "cpu.cfs_quota_us": 250_000}),
        (V2, {"memory.max": 4 * 10**9, "cpu.max": "250000 100000"}),
    ],
    ids=["v1", "v2"],
)
def test_a_limit_counts_at_any_level_above_the_process(confine, version, level, limits):
    confine(version, level, limits)
    assert cores() == 3
    memory.require(2e9 / 8, "a table", "use less")
    with pytest.raises(BelatedError, match=r"2\.1 GB, over the limit of 2\.0 GB"):
        memory.require(2.1e9 / 8, "a table", "use less")


@pytest.mark.parametrize("version", [V1, V2], ids=["v1", "v2"])
def test_without_a_limit_the_machine_and_the_affinity_count(confine, version):
    confine(version, "", {})
    assert cores() == 8
    with pytest.raises(BelatedError, match=r"over the limit of 32\.0 GB"):
        memory.require(33e9 / 8, "a table", "use less")


@pytest.mark.parametrize(("quota", "count"), [(20_000, 1), (1_200_000, 8)])
def test_a_quota_leaves_at_least_one_core_and_adds_none_to_the_affinity(confine, quota, count):
    confine(V2, "job", {"cpu.max": f"{quota} 100000"})
    assert cores() == count
