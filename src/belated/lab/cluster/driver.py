"""The process that talks to Ray for an executor, and ends when the executor's process does.

Ray reads its settings once, at import. It also takes over signals and logging, and ends a process
that loses its cluster. In a process of its own, none of that reaches the user's program.
"""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayTaskError

from belated.core.errors import BelatedError
from belated.lab.cluster import nodes
from belated.lab.cluster.address import LOCAL
from belated.lab.cluster.environment import NO_TPU
from belated.lab.cluster.messages import Bundle, Channel, Evicted, Failure, Outcome, Ready, Task

_JOINING = 10  # seconds for a head to accept us; one is usual
_LEAVING = 6  # seconds for Ray to stop in good order, before it is killed
_RETRIES = 3  # outlasts a few lost nodes, and gives up on a task that kills its worker
_VACANCY = 30  # seconds for a cluster that has lost every CPU to get one back
_STORE = 200 * 2**20  # bytes in a private object store, which spills to disk beyond them
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": "error"}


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
        channel.send(Ready(nodes.check()))
        nodes.wait_until_none(_VACANCY)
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
        object_store_memory=_STORE,
        _temp_dir=folder,
        **_QUIET,
    )


def _join(address: str, channel: Channel) -> None:
    late = Failure(
        f"cannot join a Ray cluster at {address} in {_JOINING} s; check that this is the head's "
        f"address, and that this machine is a node (`ray start --address={address} --num-cpus=0`) "
        "with the head's version of Ray"
    )
    alarm = threading.Timer(_JOINING, channel.send, [late])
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
    run = ray.remote(num_cpus=1, max_retries=_RETRIES)(nodes.entry())
    stored: dict[int, Any] = {}
    post = ThreadPoolExecutor(1)  # Ray's own thread must never wait on a full pipe
    try:
        for message in channel:
            match message:
                case Bundle(number, files):
                    stored[number] = ray.put(files)
                case Task(number, call, bundles):
                    # Inside a dict, Ray leaves it to the worker to fetch what it lacks.
                    sent: Any = run.remote(call, {key: stored[key] for key in bundles})
                    answer = partial(_answer, channel, number, sent)
                    sent.future().add_done_callback(partial(post.submit, answer))
    except Exception as error:
        channel.send(Failure(f"Ray refused a task: {' '.join(str(error).split())}"))
    finally:
        _leave(address, folder)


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


def _leave(address: str, folder: str) -> None:
    def in_good_order() -> None:
        if address != LOCAL and ray.is_initialized():
            nodes.tidy(_LEAVING - 1)
        ray.shutdown(wait_for_processes=True)

    leaving = threading.Thread(target=in_good_order)
    leaving.start()
    leaving.join(_LEAVING)
    shutil.rmtree(folder, ignore_errors=True)
    if hasattr(os, "killpg"):  # the group is ours alone, and holds whatever Ray has left running
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
