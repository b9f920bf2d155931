"""What the driver asks of a cluster's nodes.

The functions that go to nodes are nested, so that they are pickled whole and run without Belated.
"""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, OutOfMemoryError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import belated
from belated.core.errors import BelatedError

_PREFIX = f"belated-worker-{secrets.token_hex(6)}-"  # of the folders of this driver's workers
_ANSWERING = 60  # seconds for each node to start one Python process


def check() -> int:
    """Return the number of CPUs, once each node that has one has shown that it has our Belated."""
    cpus, none = 0, "the Ray cluster has no CPU; add a node with `ray start --address=...`"
    for node, answer in _ask_each(_inspection()):
        with suppress(RayError):  # it has died, and the head did not know yet
            try:
                fault = ray.get(answer, timeout=_ANSWERING)
            except OutOfMemoryError:
                none = f"the Ray node {node['NodeManagerAddress']} is out of memory; free some"
                continue
            except GetTimeoutError:
                fault = (
                    f"the Ray node {node['NodeManagerAddress']} started no worker in "
                    f"{_ANSWERING} s; restart it, and check that its ports are open to this machine"
                )
            if fault:
                raise BelatedError(fault)
            cpus += int(node["Resources"]["CPU"])
    if not cpus:
        raise BelatedError(none)
    return cpus


def wait_until_none(seconds: float) -> None:
    """Return once no node has had a CPU for so long. Ray would keep the tasks waiting for ever."""
    seen = time.monotonic()
    while time.monotonic() - seen < seconds:
        time.sleep(seconds / 10)
        if _working_nodes():
            seen = time.monotonic()


def entry() -> Callable[[bytes, dict[int, Any]], Any]:
    """Return what runs a task. It checks the node again, since nodes may join at any time."""
    inspect = _inspection()

    def belated_task(call: bytes, bundles: dict[int, Any]) -> str | tuple[bool, bytes]:
        if fault := inspect():
            return fault
        from belated.lab.cluster import worker

        return worker.run(call, bundles, ray.get, _PREFIX)

    return belated_task


def tidy(seconds: float) -> None:
    """Remove our workers' folders from every node. Ray ends a worker with no time to do so."""

    def remove() -> None:
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            shutil.rmtree(folder, ignore_errors=True)

    answers = [answer for _, answer in _ask_each(remove)]
    ray.wait(answers, num_returns=len(answers), timeout=seconds)


def _inspection() -> Callable[[], str | None]:
    wanted = belated.__version__

    def inspect() -> str | None:
        try:
            from belated import __version__ as found
        except ImportError:
            found = ""
        if found == wanted:
            return None
        node = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call, unused-ignore]
        return (
            f"the Ray node {node} has "
            f"{f'Belated {found}' if found else 'no Belated'}, and this is {wanted}; "
            "install the same version on every node"
        )

    return inspect


def _working_nodes() -> list[dict[str, Any]]:
    every: list[dict[str, Any]] = ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
    return [node for node in every if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]


def _ask_each(function: Callable[[], object]) -> list[tuple[dict[str, Any], Any]]:
    ask, asked = ray.remote(num_cpus=0, max_retries=0)(function), []
    for node in _working_nodes():
        there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        asked.append((node, ask.options(scheduling_strategy=there).remote()))
    return asked
