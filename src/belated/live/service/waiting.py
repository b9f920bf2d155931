"""Awaits the engine's blocking calls, without holding up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

_T = TypeVar("_T")

# Each kind of slow call has its own threads, so that a flood of one leaves room for the others.
_READS = ThreadPoolExecutor(8)
_QUICK_READS = ThreadPoolExecutor(4)
_WRITES = ThreadPoolExecutor(100)  # as many erasures as this can share a vacuum


async def result_of(future: Future[_T]) -> _T:
    """Return a future's result. Unlike `wrap_future`, this never cancels the request."""
    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def wake(_: Future[_T]) -> None:
        with suppress(RuntimeError):  # the engine outlives the loop
            loop.call_soon_threadsafe(lambda: None if done.done() else done.set_result(None))

    future.add_done_callback(wake)
    await done
    return future.result()


async def in_read_pool(call: Callable[..., _T], *arguments: Any) -> _T:
    """Return the result of a blocking call that stores nothing."""
    return await result_of(_READS.submit(call, *arguments))


async def in_quick_pool(call: Callable[..., _T], *arguments: Any) -> _T:
    """Return the result of a quick read that a decision or a reward waits for."""
    return await result_of(_QUICK_READS.submit(call, *arguments))


async def in_write_pool(call: Callable[..., _T], *arguments: Any) -> _T:
    """Return the result of any other blocking call."""
    return await result_of(_WRITES.submit(call, *arguments))
