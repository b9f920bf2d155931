"""JAX's compiler, with its persistent cache. JAX is not imported until the first call."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from belated.core import caches
from belated.core.stopwatch import Stopwatch

_P = ParamSpec("_P")
_T = TypeVar("_T")


def compiled(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Compile a pure function for JAX's default device. Its results come back as NumPy's arrays.

    A run's times leave out the import of JAX, and the compilation for each shape of arguments.
    """

    @cache
    def jitted() -> Callable[_P, _T]:
        with Stopwatch.paused():
            import jax

        config: Any = jax.config
        if not config.jax_compilation_cache_dir:  # a user's own setting stands
            config.update("jax_compilation_cache_dir", caches.folder("jax") or None)
            config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
        fast, seen = jax.jit(function), set()

        def run(*values: _P.args, **options: _P.kwargs) -> _T:
            leaves, structure = jax.tree.flatten((values, options))
            shapes = structure, *((np.shape(leaf), np.result_type(leaf)) for leaf in leaves)
            if shapes not in seen:
                with Stopwatch.paused():  # this call compiles, and the next one is timed
                    jax.device_get(fast(*values, **options))
                seen.add(shapes)
            return cast(_T, jax.device_get(fast(*values, **options)))

        return run

    @wraps(function)
    def call(*values: _P.args, **options: _P.kwargs) -> _T:
        return jitted()(*values, **options)

    return call
