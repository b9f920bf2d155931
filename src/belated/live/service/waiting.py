"""Waiting for the engine, without holding up other requests."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

_T = TypeVar("_T")

# Each kind of slow call has its own threads, so that a flood of one leaves room for the others.
_POOLS = {
    "reading": ThreadPoolExecutor(8),
    "consulting": ThreadPoolExecutor(4),
    "changing": ThreadPoolExecutor(100),  # as many erasures as this can share a vacuum
}


async def outcome(future: Future[_T]) -> _T:
    """Return a future's result. Unlike `wrap_future`, this never cancels the request."""
    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def wake(_: Future[_T]) -> None:
        with suppress(RuntimeError):  # the engine outlives the loop
            loop.call_soon_threadsafe(lambda: None if done.done() else done.set_result(None))

    future.add_done_callback(wake)
    await done
    return future.result()


async def reading(call: Callable[..., _T], *arguments: Any) -> _T:
    """Return the result of a blocking call that stores nothing."""
    return await outcome(_POOLS["reading"].submit(call, *arguments))


async def consulting(call: Callable[..., _T], *arguments: Any) -> _T:
    """Likewise, of a quick one that a decision or a reward waits for."""
    return await outcome(_POOLS["consulting"].submit(call, *arguments))


async def changing(call: Callable[..., _T], *arguments: Any) -> _T:
    """Return the result of any other blocking call."""
    return await outcome(_POOLS["changing"].submit(call, *arguments))
