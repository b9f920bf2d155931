"""The optional parts of an installation, and the error that names a missing one."""

from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

from belated.core.errors import BelatedError

_MODULES = {
    "client": ["httpx"],
    "deep": ["jax", "optax"],
    "postgres": ["psycopg"],
    "ray": ["ray"],
    "serve": ["fastapi", "prometheus_client", "uvicorn"],
}


def require(extra: str) -> None:
    """Refuse to go on without the libraries of one of the extras in `pyproject.toml`."""
    # Ray and JAX are slow to import, and are needed later. psycopg can yet lack its C library.
    find = find_spec if extra in ("deep", "ray") else import_module
    with suppress(ImportError):
        if all(map(find, _MODULES[extra])):
            return
    raise BelatedError(
        f"the {extra!r} extra is not installed; install Belated again with it, "
        f"such as by pip install '.[{extra}]' in its source folder"
    )
