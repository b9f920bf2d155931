"""One environment of a training: the thread that runs it, and the text that identifies it."""

import ctypes
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")


class CallTimeoutError(Exception):
    """A call did not return within its time limit."""


class Simulator:
    """Builds, steps and closes one environment on one thread, which is abandoned if it hangs.

    With `threaded=False` the caller's thread makes the calls, and they have no time limit.
    """

    def __init__(self, *, threaded: bool) -> None:
        self.env: Any = None
        self.closed = threading.Event()
        self._calls = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]()
        self._lock, self._calling, self._closing = threading.Lock(), False, False
        self._thread = threading.Thread(target=self._serve, daemon=True) if threaded else None
        self._abandoned = Future[Any]()
        if self._thread:
            self._thread.start()

    def call(self, function: Callable[[], _T], seconds: float | None) -> _T:
        """Return a function's result. Raise `CallTimeoutError` after `seconds`, or on `close`."""
        if not self._thread:
            return function()
        answer = Future[_T]()
        self._calls.put((function, answer))
        wait([answer, self._abandoned], seconds, "FIRST_COMPLETED")
        if not answer.done():
            raise CallTimeoutError
        return answer.result()

    def close(self) -> None:
        """Interrupt any call in progress and close the environment, without waiting."""
        with self._lock:
            if self._closing:
                return
            self._closing = True
            self._abandoned.set_result(None)
            self._calls.put(None)
            if self._thread and self._calling:
                # An endless Python loop would hold the GIL against every later rollout.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(SystemExit)
                )
        if not self._thread:
            self._close_env()

    def _serve(self) -> None:
        with suppress(SystemExit):
            while call := self._calls.get():
                function, answer = call
                with self._lock:
                    if self._closing:
                        break
                    self._calling = True
                settle: Callable[[Any], None]
                try:
                    settle, outcome = answer.set_result, function()
                except BaseException as error:
                    settle, outcome = answer.set_exception, error
                with self._lock:
                    self._calling = False
                if not self._closing:
                    settle(outcome)
        self._close_env()

    def _close_env(self) -> None:
        with suppress(Exception):  # it was never built, or is too broken to close
            self.env.close()
        self.closed.set()


def env_identity(env: Any) -> str:
    """Return an environment's id or class name, its `gymnasium.make` options, and its spaces.

    Checkpoints hold this text, so its form is fixed.

    >>> import gymnasium
    >>> env_identity(gymnasium.make("CartPole-v1"))
    'CartPole-v1(Box[4], Discrete[2])'
    """
    spec = getattr(env, "spec", None)
    name = getattr(spec, "id", type(getattr(env, "unwrapped", env)).__name__)
    options = sorted(getattr(spec, "kwargs", {}).items())
    parts = [f"{key}={value}" for key, value in options if _is_plain(value)]
    parts += [
        _space_identity(getattr(env, f"{kind}_space", None)) for kind in ("observation", "action")
    ]
    return f"{name}({', '.join(parts)})"


def _space_identity(space: Any) -> str:
    """Return a space's kind and size. Its own `repr` may change with Gymnasium or NumPy."""
    inside = getattr(space, "spaces", None)
    if isinstance(inside, Mapping):
        parts = [f"{key}={_space_identity(part)}" for key, part in inside.items()]
    elif inside is not None:
        parts = [_space_identity(part) for part in inside]
    elif hasattr(space, "nvec"):
        parts = [str(size) for size in space.nvec.ravel()]
    else:
        parts = [str(size) for size in getattr(space, "shape", None) or [getattr(space, "n", "")]]
    return f"{type(space).__name__}[{', '.join(parts)}]"


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float)
