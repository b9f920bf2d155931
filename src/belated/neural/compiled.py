"""JAX's compiler, with its persistent cache. Nothing is imported until the first call."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from belated.core import caches

_P = ParamSpec("_P")
_T = TypeVar("_T")


def compiled(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Compile a function for JAX's default device. Its results come back as NumPy's arrays."""

    @cache
    def jitted() -> Callable[_P, _T]:
        import jax

        config: Any = jax.config
        if not config.jax_compilation_cache_dir:  # a user's own setting stands
            config.update("jax_compilation_cache_dir", caches.folder("jax") or None)
            config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
        fast = jax.jit(function)
        return lambda *values, **options: jax.device_get(fast(*values, **options))

    @wraps(function)
    def call(*values: _P.args, **options: _P.kwargs) -> _T:
        return jitted()(*values, **options)

    return call
