"""From a spec to the class or function that it names: ours, or the user's own."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from belated.core.errors import BelatedError, describe, quote, suggest
from belated.core.specs import Spec

Maker = Callable[..., Any]
Registry = Mapping[str, Maker]


def find(kind: str, spec: Spec, registry: Registry, also: Iterable[str] = ()) -> tuple[Maker, Spec]:
    """Return what a spec names, and the spec with the values that are left for it.

    A name that the registry lacks is read as `module:Class`. `also` holds further names to suggest.
    """
    if spec.name in registry:
        return registry[spec.name], spec
    hint = suggest(spec.name, [*registry, *also])
    own = "" if hint else ", and one of your own is written module:Name,key=value"
    unknown = f"unknown {kind} {quote(spec.name)};{hint} 'belated list' shows them all{own}"
    attribute = spec.values[0] if spec.values else None
    path = [*spec.name.split("."), attribute]
    if not all(isinstance(part, str) and part.isidentifier() for part in path):
        raise BelatedError(unknown)
    module = import_module(spec.name, missing=unknown if hint else None)
    maker = getattr(module, str(attribute), None)
    if not callable(maker):
        raise BelatedError(
            f"the module {spec.name!r} has no class or function {attribute!r};"
            f"{suggest(str(attribute), dir(module))} write module:Class"
        )
    return maker, replace(spec, values=spec.values[1:])


def import_module(name: str, missing: str | None = None) -> ModuleType:
    """Import a user's module: an installed one, or else one in the working folder."""
    if name.endswith(".py"):
        raise BelatedError(f"{name!r} is a file; name its module, {name.removesuffix('.py')!r}")
    look_in_working_folder()
    try:
        return importlib.import_module(name)
    except (ImportError, SyntaxError) as error:
        raise BelatedError(
            missing or f"cannot import {name!r} ({error}); install it, or run from its folder"
        ) from None
    except Exception as error:
        raise BelatedError(f"importing {name!r} failed with {describe(error)}") from error


def look_in_working_folder() -> None:
    """Let modules in the working folder be imported, after all others."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def is_ours(definition: object) -> bool:
    """Return whether a class or function is Belated's own, and not a user's."""
    return getattr(definition, "__module__", "").startswith("belated.")


def call(maker: Maker, /, *values: Any, **options: Any) -> Any:
    """Call a maker, after a check that a user's own takes these arguments. Ours check theirs."""
    if not is_ours(maker):
        try:
            inspect.signature(maker).bind(*values, **options)
        except TypeError as error:
            name = getattr(maker, "__name__", "it")
            raise BelatedError(f"{error}; {name} takes {inspect.signature(maker)}") from None
    return maker(*values, **options)


@contextmanager
def blaming(kind: str, label: str) -> Iterator[None]:
    """Say in an error's message which spec it is about."""
    try:
        yield
    except BelatedError as error:
        if str(error).startswith(f"unknown {kind} "):
            raise
        raise BelatedError(f"{kind} {quote(label)}: {error}") from None


def label(given: object) -> str:
    """Return the name that results give to a spec, a class, a function or an object."""
    if isinstance(given, str | Path):
        return str(given)
    if isinstance(given, partial) and not hasattr(given, "__name__"):
        options = ",".join(f"{key}={quote(value)}" for key, value in given.keywords.items())
        return f"{label(given.func)}:{options}".removesuffix(":")
    named = getattr(getattr(given, "spec", None), "id", None) or getattr(given, "__name__", None)
    return str(named or type(given).__name__)
