"""Calls into a kernel that skip Numba's dispatch.

Numba works out the type of every argument at every call. For records of arrays, that takes about
as long as a small kernel runs: a fifth of an episode of `psvi` on `synthetic`. That `compile`
returns the compiled function is not documented, so a test holds Numba to it.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numba

from belated.core.compiled import specialised


class Pinned:
    """A kernel that is held to the argument types of its first call.

    Later arguments are not checked, so they must have the same dtypes, axes and memory order.
    `record` is a class among those types that may be the user's own.
    """

    def __init__(self, kernel: Callable[..., Any], record: type | None = None) -> None:
        self._record = record
        self._kernel: Any = specialised(kernel, record) if record else kernel
        self.call = self._kernel if numba.config.DISABLE_JIT else self._first_call

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (f"{self._kernel.__module__}:{self._kernel.__name__}", self._record)

    def _first_call(self, *args: Any) -> Any:
        self.call = self._kernel.compile(tuple(map(numba.typeof, args)))
        return self.call(*args)


def _named(name: str, record: type | None) -> Pinned:
    return Pinned(resolve_name(name), record)
