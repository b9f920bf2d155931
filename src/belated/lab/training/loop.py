"""`train`: the episodic loop, with real workers in the place of a delay law."""

import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from belated.core.cores import cores
from belated.core.errors import BelatedError, quote
from belated.core.options import Count, Positive, Seed, checked
from belated.display.progress import compiling_notice, progress_bar
from belated.display.warning import warn
from belated.episodic.types import Agent
from belated.lab.training.checkpoint import Checkpoint
from belated.lab.training.record import Training, TrainingState, group_causes
from belated.lab.training.rollouts import RolloutPool
from belated.lab.training.worker import TaskResult
from belated.parallel.scheduler import WorkerCount, worker_count

_LONGEST_TIMEOUT = 1e6  # seconds; a lock on Windows cannot wait much longer


@checked
def train(
    make_env: Any,
    agent: Any,
    episodes: Count,
    executor: Executor | None = None,
    *,
    workers: WorkerCount | None = None,
    timeout: Annotated[Positive, Field(le=_LONGEST_TIMEOUT)] | None = None,
    checkpoint: Path | None = None,
    seed: Seed | None = None,
    progress: bool = True,
) -> Training:
    """Train an agent on a slow simulator, with many rollouts running at once.

    Each free worker gets the agent's newest policy, and the agent learns from each rollout as it
    returns. A rollout is lost if it raises, holds NaN, is refused by the agent or times out.

    Args:
        make_env: A function or class that builds a Gymnasium environment. Each worker calls it
            once, and again after a failure.
        agent: An episodic agent, which is changed in place.
        episodes: The total number of rollouts, counting lost ones and those in the checkpoint.
        executor: Threads, processes or a `RayExecutor`, which is left open. By default, threads.
        workers: How many rollouts run at once. By default the executor's size, or one a core.
        timeout: The seconds after which a rollout is lost, from its own start.
        checkpoint: A file to resume from if it exists, and to write as training goes on.
        seed: Fixes the episodes' seeds, which all differ. Their order of arrival still varies.
        progress: Whether to draw a progress bar on a terminal.

    Returns:
        A record that also covers the calls before a resume. `agent` is the agent that was given.
            `returns` has the total reward of each episode that it learned from, in order of
            arrival, and `delays` has how many other rollouts started while that one ran. `lost`
            and `causes` count the lost rollouts, in all and by cause.

    Raises:
        BelatedError: Too many rollouts in a row were lost, the executor broke, or the checkpoint
            is of another agent or environment.
        KeyboardInterrupt: After Ctrl-C, once the checkpoint is written.
    """
    _check(make_env, agent)
    saver = Checkpoint(checkpoint, agent) if checkpoint else None
    with ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(ThreadPoolExecutor(workers or cores()))
        size = workers or worker_count(executor)
        pool = stack.enter_context(closing(RolloutPool(executor, size, make_env, timeout)))
        state = TrainingState(first_seed=int(np.random.default_rng(seed).integers(2**62)))
        if saver:
            state = saver.resume(pool.describe_env()) or state
            saver.write(state)  # a path that cannot be written is found before any work
        stack.enter_context(compiling_notice())
        title = f"Training, resumed at {state.ended:,}" if state.ended else "Training"
        advance = stack.enter_context(progress_bar(title, episodes, shown=progress))
        advance(state.ended)
        try:
            _run(agent, pool, state, episodes, saver, advance)
        except (BelatedError, KeyboardInterrupt, SystemExit) as stop:
            if saver and not isinstance(stop, _SecondInterrupt):
                saver.write(state)
                stop.add_note(
                    f"{str(checkpoint)!r} holds the {len(state.returns):,} episodes learned so "
                    "far, and the same call resumes from there."
                )
            raise
    training = state.result(agent)
    if training.lost:
        lost = f"{training.lost:,} of {state.ended:,} rollouts were lost"
        warn(f"{lost}; the commonest cause: {next(iter(training.causes))}")
    return training


def _run(
    agent: Agent,
    pool: RolloutPool,
    state: TrainingState,
    episodes: int,
    saver: Checkpoint | None,
    advance: Callable[[float], None],
) -> None:
    horizon = getattr(agent, "horizon", None)
    with _interrupt_deferred() as stop:
        # Failures tend to come back first, so the running rollouts are awaited before giving up.
        while not stop.is_set() and (pool.running or state.should_start(episodes)):
            while (
                not stop.is_set()
                and state.should_start(episodes - pool.running)
                and pool.has_free_worker()
            ):
                number, seed = state.start()
                pool.start(number, agent.plan(), seed, horizon)
            if saver and saver.is_due():
                saver.write(state)
            for number, result in pool.results():
                _learn(agent, state, number, result)
                advance(1)
    if state.too_many_losses or not state.returns:
        cause = group_causes(Counter(state.streak).items()).most_common(1)[0][0]
        raise BelatedError(
            f"training stopped, since {len(state.streak):,} rollouts in a row were lost: {cause}"
        )
    state.end_streak()
    if saver:
        saver.write(state)


def _learn(agent: Agent, state: TrainingState, number: int, result: TaskResult) -> None:
    if result.cause:
        state.streak.append(result.cause)
        return
    try:
        agent.learn(result.value)
    except BelatedError as refusal:  # which has left the agent as it was
        state.streak.append(str(refusal))
    else:
        state.add_episode(number, float(np.sum(result.value.rewards)))


def _check(make_env: object, agent: object) -> None:
    if not callable(make_env):
        raise BelatedError(
            f"make_env should build an environment for each worker, and is {quote(make_env)}; "
            "give a function, such as lambda: gymnasium.make('FrozenLake-v1')"
        )
    if isinstance(agent, type) or not (hasattr(agent, "plan") and hasattr(agent, "learn")):
        raise BelatedError(
            f"{quote(agent)} is not an episodic agent; give an object with plan() and "
            "learn(episode), such as belated.PSVI(belated.features.for_env(env), horizon=100)"
        )


class _SecondInterrupt(KeyboardInterrupt):
    """A second Ctrl-C, which stops at once and writes no checkpoint."""


@contextmanager
def _interrupt_deferred() -> Iterator[threading.Event]:
    """Yield an event that a first Ctrl-C sets, and raise `KeyboardInterrupt` after the block.

    The agent is then never saved in the middle of an update.
    """
    pressed = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def note(*_: object) -> None:
        if pressed.is_set():
            raise _SecondInterrupt
        pressed.set()

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    except Exception:
        if not pressed.is_set():  # otherwise Ctrl-C caused it, by ending a pool's processes
            raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed.is_set():
        raise KeyboardInterrupt
