"""Numba kernels: how they are compiled, and where the compiled code is kept."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload_method

from belated.core import caches
from belated.core.arrays import Floats
from belated.core.registry import is_ours

_F = TypeVar("_F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_SHARED = ("core", "features", "posterior")  # whose kernels are called from other packages
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # no test before each division
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # vectorised sums, with NaN and ∞ intact
    "forceinline": True,  # spares the reference counting of each call
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C, and the wrapper is slow to compile
}
_METHODS: dict[str, int] = {}  # the number of arguments of each compiled method, by name


def kernel(function: _F) -> _F:
    """Compile a function on its first call, and keep the result for later processes."""
    if not is_ours(function):  # the cache would not notice a change in its file
        return cast(_F, _uncached(function))
    folder = _cache_folder(function.__module__.split(".")[1])
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(_F, numba.njit(cache=bool(folder), **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def specialised(compiled: _F, record: type) -> _F:
    """Return the kernel to call with a class of record: an uncached copy, if it is not our class.

    The cache's index names each class, so a later process that lacked one could not read the index.
    """
    if is_ours(record):
        return compiled
    return cast(_F, _uncached(getattr(compiled, "py_func", compiled)))


def method(function: _F) -> _F:
    """Compile a method of a `NamedTuple`, so that kernels can call it as well as Python.

    A kernel is compiled for each class that it is given, so the choice of method costs nothing.
    """
    name, arguments = function.__name__, function.__code__.co_argcount
    if name not in _METHODS:
        _METHODS[name] = arguments

        @wraps(function)  # Numba reads the signature
        def choose(record: Any, *args: Any) -> Any:
            chosen = getattr(getattr(record, "instance_class", None), name, None)
            return getattr(chosen, "py_func", None)

        # Numba looks among a named tuple's fields first, so another's field may have this name.
        overload_method(numba.types.BaseTuple, name, strict=False, jit_options=_OPTIONS)(choose)
    if _METHODS[name] != arguments:
        raise TypeError(f"every compiled method named {name} must take {_METHODS[name]} arguments")
    return kernel(function)


@contextmanager
def announcing(say: Callable[[], None]) -> Iterator[None]:
    """Call `say`, once, if anything has to be compiled in the block."""

    class Listener(event.Listener):  # type: ignore[misc]
        on_first = staticmethod(cache(say))

        def on_start(self, _: object) -> None:
            self.on_first()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@cache
def _uncached(function: Any) -> Any:
    return numba.njit(**_OPTIONS)(function)


@cache
def _cache_folder(package: str) -> str:
    """Return a writable folder named after the kernels' sources, or "" if there is none.

    Numba notices a change in a kernel's own file, but not in the kernels that it calls.
    """
    digest = hashlib.sha256()
    for name in sorted({package, *_SHARED}):
        for source in sorted((_PACKAGE / name).rglob("*.py")):
            if b"belated.core.compiled" in (text := source.read_bytes()):
                digest.update(text)
    digest.update(Path(__file__).read_bytes())
    chosen = [Path(numba.config.CACHE_DIR, "belated")] if numba.config.CACHE_DIR else []
    return caches.folder(f"{package}-{digest.hexdigest()[:16]}", *chosen, _PACKAGE / "__pycache__")


@kernel
def copy(source: Floats, target: Floats) -> None:
    """Copy one vector into another. Slice assignment takes Numba seconds to compile."""
    for i in range(len(target)):
        target[i] = source[i]
