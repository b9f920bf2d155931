"""The process that talks to Ray for an executor, and ends when the executor's process does.

Ray reads its settings once, at import. It also takes over signals and logging, and ends a process
that loses its cluster. In a process of its own, none of that reaches the user's program.

The functions that run on nodes are nested, so that they are pickled whole and need no Belated.
"""

import os
import pickle
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, OutOfMemoryError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import belated
from belated.core.errors import BelatedError
from belated.parallel.cluster.connection import Channel, Evicted, Failure, Outcome, Ready, Task
from belated.parallel.cluster.network import LOCAL, NO_TPU
from belated.parallel.cluster.packing import Bundle

_JOIN_SECONDS = 10  # for a head to accept us; one is usual
_SHUTDOWN_SECONDS = 6  # for Ray to stop gracefully, before it is killed
_RETRIES = 3  # outlasts a few lost nodes, and gives up on a task that kills its worker
_NO_CPU_SECONDS = 30  # for a cluster that has lost every CPU to get one back
_STORE_BYTES = 200 * 2**20  # of a private object store, which spills to disk beyond them
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": "error"}
_FOLDER_PREFIX = f"belated-worker-{secrets.token_hex(6)}-"  # unique to this driver
_WORKER_START_SECONDS = 60  # for each node to start one Python process


def main(address: str, cpus: str, folder: str) -> None:
    """Serve an executor on the standard streams."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Ray's processes must not inherit the pipes
    os.dup2(2, 1)
    threading.Thread(target=_serve, args=(channel, address, folder), daemon=True).start()
    try:
        if address == LOCAL:
            _start(int(cpus), folder)
        else:
            _join(address, channel)
        channel.send(Ready(_check_nodes()))
        _wait_until_no_cpu(_NO_CPU_SECONDS)
        channel.send(Failure("the Ray cluster has lost every node with a CPU; start one again"))
    except BelatedError as error:
        channel.send(Failure(str(error)))
    except Exception as error:
        channel.send(Failure(_explain(address, error)))
    while True:  # Ray's processes die with the thread that started them
        time.sleep(1)


def _start(cpus: int, folder: str) -> None:
    ray.init(
        LOCAL,
        num_cpus=cpus,
        resources=dict(NO_TPU),
        include_dashboard=False,
        object_store_memory=_STORE_BYTES,
        _temp_dir=folder,
        **_QUIET,
    )


def _join(address: str, channel: Channel) -> None:
    late = Failure(
        f"cannot join a Ray cluster at {address} in {_JOIN_SECONDS} s; check that this is the "
        f"head's address, and that this machine is a node (`ray start --address={address} "
        "--num-cpus=0`) with the head's version of Ray"
    )
    alarm = threading.Timer(_JOIN_SECONDS, channel.send, [late])
    alarm.start()
    ray.init(address, **_QUIET)
    alarm.cancel()


def _explain(address: str, error: Exception) -> str:
    cause = " ".join(str(error).split())
    if "Version mismatch" in cause:
        return f"{cause}; install the same Ray and Python here as on the cluster"
    if address == "auto" and "Could not find any running" in cause:
        return "no Ray cluster is running on this machine; run `ray start --head`, or use local"
    return f"cannot use the Ray cluster at {address}: {cause}"


def _serve(channel: Channel, address: str, folder: str) -> None:
    run = ray.remote(num_cpus=1, max_retries=_RETRIES)(_task_function())
    stored: dict[int, Any] = {}
    sender = ThreadPoolExecutor(1)  # Ray's own thread must never wait on a full pipe
    try:
        for message in channel:
            match message:
                case Bundle(number, files):
                    stored[number] = ray.put(files)
                case Task(number, call, bundles):
                    # Inside a dict, Ray leaves it to the worker to fetch what it lacks.
                    sent: Any = run.remote(call, {key: stored[key] for key in bundles})
                    answer = partial(_answer, channel, number, sent)
                    sent.future().add_done_callback(partial(sender.submit, answer))
    except Exception as error:
        channel.send(Failure(f"Ray refused a task: {' '.join(str(error).split())}"))
    finally:
        _shut_down(address, folder)


def _answer(channel: Channel, number: int, _kept_alive: object, done: Future[Any]) -> None:
    try:
        answer = done.result()
    except OutOfMemoryError:
        channel.send(Evicted(number))
        return
    except RayTaskError as error:  # a task's own exceptions come as results
        answer = f"Belated cannot start on a Ray node ({error.cause!r}); install it there again"
    except Exception as error:
        answer = (
            f"Ray could not finish a task, in up to {_RETRIES + 1} tries ({type(error).__name__}); "
            "if memory ran out, use fewer workers"
        )
    if isinstance(answer, str):
        answer = True, pickle.dumps(BelatedError(answer))
    channel.send(Outcome(number, *answer))


def _shut_down(address: str, folder: str) -> None:
    def gracefully() -> None:
        if address != LOCAL and ray.is_initialized():
            _remove_worker_folders(_SHUTDOWN_SECONDS - 1)
        ray.shutdown(wait_for_processes=True)

    leaving = threading.Thread(target=gracefully)
    leaving.start()
    leaving.join(_SHUTDOWN_SECONDS)
    shutil.rmtree(folder, ignore_errors=True)
    if hasattr(os, "killpg"):  # the group is ours alone, and holds whatever Ray has left running
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _check_nodes() -> int:
    """Return the number of CPUs. Raise unless each node with a CPU has this version of Belated."""
    cpus, none = 0, "the Ray cluster has no CPU; add a node with `ray start --address=...`"
    for node, answer in _run_on_each_node(_version_check()):
        with suppress(RayError):  # it has died, and the head did not know yet
            try:
                fault = ray.get(answer, timeout=_WORKER_START_SECONDS)
            except OutOfMemoryError:
                none = f"the Ray node {node['NodeManagerAddress']} is out of memory; free some"
                continue
            except GetTimeoutError:
                fault = (
                    f"the Ray node {node['NodeManagerAddress']} started no worker in "
                    f"{_WORKER_START_SECONDS} s; restart it, and check that its ports are "
                    "open to this machine"
                )
            if fault:
                raise BelatedError(fault)
            cpus += int(node["Resources"]["CPU"])
    if not cpus:
        raise BelatedError(none)
    return cpus


def _wait_until_no_cpu(seconds: float) -> None:
    """Return once no node has had a CPU for `seconds`. Ray would keep tasks waiting for ever."""
    seen = time.monotonic()
    while time.monotonic() - seen < seconds:
        time.sleep(seconds / 10)
        if _working_nodes():
            seen = time.monotonic()


def _task_function() -> Callable[[bytes, dict[int, Any]], Any]:
    """Return the function that runs a task. It checks its node, which may have joined late."""
    check_version = _version_check()

    def belated_task(call: bytes, bundles: dict[int, Any]) -> str | tuple[bool, bytes]:
        if fault := check_version():
            return fault
        from belated.parallel.cluster.packing import run_packed

        return run_packed(call, bundles, ray.get, _FOLDER_PREFIX)

    return belated_task


def _remove_worker_folders(seconds: float) -> None:
    """Remove this driver's folders from every node. Ray kills workers before they can do so."""

    def remove() -> None:
        for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
            shutil.rmtree(folder, ignore_errors=True)

    answers = [answer for _, answer in _run_on_each_node(remove)]
    ray.wait(answers, num_returns=len(answers), timeout=seconds)


def _version_check() -> Callable[[], str | None]:
    """Return a function that says what is wrong with its node's Belated, or returns None."""
    wanted = belated.__version__

    def check_version() -> str | None:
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

    return check_version


def _working_nodes() -> list[dict[str, Any]]:
    every: list[dict[str, Any]] = ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
    return [node for node in every if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]


def _run_on_each_node(function: Callable[[], object]) -> list[tuple[dict[str, Any], Any]]:
    ask, asked = ray.remote(num_cpus=0, max_retries=0)(function), []
    for node in _working_nodes():
        there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        asked.append((node, ask.options(scheduling_strategy=there).remote()))
    return asked


if __name__ == "__main__":
    main(*sys.argv[1:])
