"""`train`: the episodic loop, with real workers in the place of a delay law."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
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
from belated.lab.training.causes import counted
from belated.lab.training.checkpoint import Checkpoint
from belated.lab.training.fleet import Fleet
from belated.lab.training.interrupts import Insisted, interrupt_deferred
from belated.lab.training.record import Tally, Training
from belated.lab.training.worker import Report
from belated.lab.workers.hiring import MOST_JOBS, places

_LONGEST_TIMEOUT = 1e6  # seconds; a lock on Windows cannot wait much longer


@checked
def train(
    make_env: Any,
    agent: Any,
    episodes: Count,
    executor: Executor | None = None,
    *,
    workers: Annotated[Count, Field(le=MOST_JOBS)] | None = None,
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
    keeper = Checkpoint(checkpoint, agent) if checkpoint else None
    with ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(ThreadPoolExecutor(workers or cores()))
        size = workers or places(executor)
        fleet = stack.enter_context(closing(Fleet(executor, size, make_env, timeout)))
        tally = Tally(first_seed=int(np.random.default_rng(seed).integers(2**62)))
        if keeper:
            tally = keeper.resume(fleet.identify()) or tally
            keeper.write(tally)  # a path that cannot be written is found before any work
        stack.enter_context(compiling_notice())
        title = f"Training, resumed at {tally.ended:,}" if tally.ended else "Training"
        advance = stack.enter_context(progress_bar(title, episodes, shown=progress))
        advance(tally.ended)
        try:
            _run(agent, fleet, tally, episodes, keeper, advance)
        except (BelatedError, KeyboardInterrupt, SystemExit) as stop:
            if keeper and not isinstance(stop, Insisted):
                keeper.write(tally)
                stop.add_note(
                    f"{str(checkpoint)!r} holds the {len(tally.returns):,} episodes learned so "
                    "far, and the same call resumes from there."
                )
            raise
    training = tally.result(agent)
    if training.lost:
        lost = f"{training.lost:,} of {tally.ended:,} rollouts were lost"
        warn(f"{lost}; the commonest cause: {next(iter(training.causes))}")
    return training


def _run(
    agent: Agent,
    fleet: Fleet,
    tally: Tally,
    episodes: int,
    keeper: Checkpoint | None,
    advance: Callable[[float], None],
) -> None:
    horizon = getattr(agent, "horizon", None)
    with interrupt_deferred() as stop:
        # Failures tend to come back first, so those still out are awaited before giving up.
        while not stop.is_set() and (fleet.out or tally.wants(episodes)):
            while not stop.is_set() and tally.wants(episodes - fleet.out) and fleet.has_room():
                number, seed = tally.start()
                fleet.send(number, agent.plan(), seed, horizon)
            if keeper and keeper.is_due():
                keeper.write(tally)
            for number, report in fleet.arrivals():
                _take_in(agent, tally, number, report)
                advance(1)
    if tally.hopeless or not tally.returns:
        cause = counted(Counter(tally.streak).items()).most_common(1)[0][0]
        raise BelatedError(
            f"training stopped, since {len(tally.streak):,} rollouts in a row were lost: {cause}"
        )
    tally.end_streak()
    if keeper:
        keeper.write(tally)


def _take_in(agent: Agent, tally: Tally, number: int, report: Report) -> None:
    if report.cause:
        tally.streak.append(report.cause)
        return
    try:
        agent.learn(report.value)
    except BelatedError as refusal:  # which has left the agent as it was
        tally.streak.append(str(refusal))
    else:
        tally.learned(number, float(np.sum(report.value.rewards)))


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
