"""Finds the user's modules and data files that some specs and objects depend on.

A cluster sends them to its workers, and a result folder hashes them into each run's key.
"""

import dis
import hashlib
import importlib.util
import os
import pickle
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from belated.core import registry
from belated.core.errors import BelatedError
from belated.core.specs import Spec

_HEAP_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE, which a class has unless it is static C code


@dataclass
class Dependencies:
    """What some specs and objects refer to.

    Attributes:
        modules: The file or folder of each of the user's own modules, by top-level name.
        installed: The same for each installed package that a spec names.
        files: Each data file or folder that a spec names, by its path as typed.
        words: The specs' other text values, which name no existing file.
        digest: A hash of the specs and objects themselves, which is the same in every process.
    """

    modules: dict[str, Path] = field(default_factory=dict)
    installed: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    digest: str = ""


def find(*things: object, built_in: Collection[str] = ()) -> Dependencies:
    """Return the dependencies of specs and objects, and of the functions and classes they hold.

    `built_in` holds the spec names that are Belated's own, and so name no module of the user's.
    """
    digest = hashlib.sha256()
    scanner = _Scanner(SimpleNamespace(write=digest.update), built_in)
    try:
        scanner.dump(things)
    except (TypeError, pickle.PicklingError, RecursionError) as error:
        raise BelatedError(
            f"{', '.join(map(registry.label, things))} cannot be copied ({error}); give a "
            "function that builds the object, and open files and connections inside it"
        ) from None
    scanner.found.modules = _users_imports(scanner.module_names)
    scanner.found.digest = digest.hexdigest()
    return scanner.found


class _Scanner(cloudpickle.Pickler):  # type: ignore[misc]
    """Visits everything that an object holds, by pickling it.

    `persistent_id` notes the specs and modules that it meets. It also replaces what would pickle
    differently in another process, such as a set or a class, with a stable description.
    """

    def __init__(self, sink: object, built_in: Collection[str]) -> None:
        super().__init__(sink, protocol=4)
        self._built_in = built_in
        self.found, self.module_names = Dependencies(), set[str]()
        self._seen: dict[int, object] = {}

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, str | Path):
            self._read_spec(os.fspath(thing))
        elif isinstance(thing, set | frozenset):
            return repr(sorted(map(repr, thing))).encode()
        elif isinstance(thing, ModuleType):
            self.module_names.add(thing.__name__)
            return thing.__name__.encode()
        elif isinstance(thing, FunctionType | type):
            return self._definition(thing)
        elif isinstance(thing, cached_property):
            return [thing.func]
        elif callable(thing) and "__wrapped__" in getattr(thing, "__dict__", ()):
            return [thing.__wrapped__]  # a cache or a compiled function
        return None

    def _definition(self, thing: FunctionType | type) -> list[Any]:
        """Return a stable description of a function or class.

        A definition in a module is described by its name, since the module's file is hashed. One in
        a script, a notebook or a function is described by its code and the values that it uses.
        """
        module, name = str(thing.__module__), f"{thing.__module__}.{thing.__qualname__}".encode()
        self.module_names.add(module)
        in_a_file = module != "__main__" and hasattr(sys.modules.get(module), "__file__")
        library = module in sys.builtin_module_names or (in_a_file and not _is_users(module))
        native = isinstance(thing, type) and not thing.__flags__ & _HEAP_TYPE
        if library or native or (in_a_file and b"<" not in name) or id(thing) in self._seen:
            return [name]
        self._seen[id(thing)] = thing
        if isinstance(thing, type):
            parts = {
                key.encode(): part
                for key, part in vars(thing).items()
                if isinstance(part, FunctionType) or not key.startswith(("__", "_abc"))
            }
            parts.pop(b"__annotate_func__", None)  # from Python 3.14; it holds the whole class
            return [name, thing.__bases__, parts]
        code, known = thing.__code__, thing.__globals__
        self.module_names.update(_imports_of_code(code))
        names = operands(code, "LOAD_GLOBAL", "LOAD_NAME")
        used = [known[key] for key in names if key in known]
        defaults = thing.__defaults__, thing.__kwdefaults__
        return [name, fingerprint(code), defaults, thing.__closure__, used]

    def _read_spec(self, text: str) -> None:
        with suppress(BelatedError):
            spec = Spec.parse(text)
            words = [text, spec.name, *spec.values, *spec.options.values()]
            for word in (word for word in words if isinstance(word, str)):
                folder = word in spec.options.values() and os.path.isdir(word)  # noqa: PTH112
                if folder or os.path.isfile(word):  # noqa: PTH113, since Path refuses some text
                    self.found.files[word] = Path(word).resolve()
                else:
                    self.found.words.add(word)
            for module in _modules_in_spec(spec, self._built_in):
                self.module_names.add(module)
                if not _is_users(module) and (path := _locate(module)):
                    self.found.installed[module.partition(".")[0]] = path


def _locate(module: str) -> Path | None:
    """Return the file or folder of a module's top-level package. Nothing is imported."""
    top = module.partition(".")[0]
    if not top.isidentifier() or top in ("__main__", "belated"):
        return None
    registry.look_in_working_folder()
    with suppress(ImportError, ValueError):
        if found := importlib.util.find_spec(top):
            if folders := list(found.submodule_search_locations or ()):
                return Path(folders[0]).resolve()
            return Path(found.origin).resolve() if found.has_location and found.origin else None
    return None


def _is_users(module: str) -> bool:
    """Return whether a module lies outside the standard library and the installed packages."""
    path = _locate(module)
    return path is not None and not any(map(path.is_relative_to, _library_folders()))


def _users_imports(modules: Iterable[str]) -> dict[str, Path]:
    """Return the user's own among these modules and all that they import, by top-level name.

    `modulefinder` is no use here: it misses editable installs, and fails on namespace packages.
    """
    found, seen, waiting = {}, set(), [module.partition(".")[0] for module in modules]
    while waiting:
        if (top := waiting.pop()) not in seen and _is_users(top) and (path := _locate(top)):
            found[top] = path
            for file in python_files(path):
                waiting += _imports_of_source(file.read_bytes())
        seen.add(top)
    return dict(sorted(found.items()))


def python_files(path: Path) -> list[Path]:
    """Return a module's file, or those of a package."""
    return sorted(filter(Path.is_file, path.rglob("*.py"))) if path.is_dir() else [path]


def _modules_in_spec(spec: Spec, built_in: Collection[str]) -> list[str]:
    """Return the modules that a spec names, as `module:Class`, `module:Id-v0` or `module=`."""
    named = [str(spec.options["module"])] if "module" in spec.options else []
    if not spec.values or spec.name in built_in or spec.name.lower().endswith(".npz"):
        return named
    first = spec.values[0]  # a number or a file, as in `poisson:5` or `log:a.csv`, is no class
    is_class = isinstance(first, str) and (first.isidentifier() or not os.path.isfile(first))  # noqa: PTH113
    return [*named, spec.name] if is_class else named


@lru_cache(maxsize=1024)
def _imports_of_source(source: bytes) -> tuple[str, ...]:
    try:
        return tuple(_imports_of_code(compile(source, "source", "exec")))
    except (SyntaxError, ValueError):  # nothing can import such a file
        return ()


@cache
def _library_folders() -> list[Path]:
    paths = sysconfig.get_paths()
    folders = [paths[kind] for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


def _imports_of_code(code: CodeType) -> Iterator[str]:
    """Yield the top-level modules that code imports, inside its functions too."""
    return (name.partition(".")[0] for name in operands(code, "IMPORT_NAME"))


def operands(code: CodeType, *operations: str) -> Iterator[str]:
    """Yield the names that code passes to these bytecode operations, inside its functions too."""
    for inner in nested_code(code):
        yield from (one.argval for one in dis.get_instructions(inner) if one.opname in operations)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def fingerprint(code: CodeType) -> bytes:
    """Return code's bytecode, names and constants, which do not depend on its line numbers."""
    parts: list[object] = []
    for inner in nested_code(code):
        constants = [one for one in inner.co_consts if not isinstance(one, CodeType)]
        ordered = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in constants]
        parts += [inner.co_code, inner.co_names, ordered]
    return repr(parts).encode()
