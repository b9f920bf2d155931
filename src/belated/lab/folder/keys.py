"""A run's key: a hash of everything that determines its numbers, and of nothing else."""

import ast
import hashlib
import itertools
import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import gymnasium

import belated
from belated.core.errors import BelatedError
from belated.core.registry import label
from belated.core.specs import Spec
from belated.lab.runs.grid import PlannedCell
from belated.lab.settings import BUILT_IN_NAMES
from belated.parallel.dependencies import find, fingerprint, nested_code, operands, python_files

_MOST_FILES = 100_000  # in a folder that a spec names


class RunKeys:
    """Makes the keys of the runs in `folder`. `outputs` lists the files that each spec writes."""

    def __init__(self, folder: Path, outputs: Mapping[str, Collection[str]]) -> None:
        self._folder, self._outputs = folder.resolve(), outputs
        self._inputs: dict[int, list[Any]] = {}
        self._files: dict[Path, tuple[str, os.stat_result]] = {}
        self._differences: dict[Path, list[str]] = {}

    def for_seeds(self, entry: PlannedCell, seeds: Iterable[int]) -> list[str]:
        """Return the key of each seed's run."""
        contents = [self._describe(given) for given in entry.given.values()]
        job = entry.job
        parts = [belated.__version__, entry.resolved, contents, job.length, job.points]
        shared = json.dumps(parts, sort_keys=True)
        return [hashlib.sha256(f"{shared} {seed}".encode()).hexdigest()[:32] for seed in seeds]

    def changed_files(self) -> list[Path]:
        """Return the files that have been modified since they were hashed."""
        return [
            path
            for path, (_, before) in self._files.items()
            if not path.exists() or path.stat().st_mtime_ns != before.st_mtime_ns
        ]

    def _describe(self, given: Any) -> list[Any]:
        """Return the hashes of a problem, agent or delay, and of its modules and data files."""
        if id(given) not in self._inputs:
            named = isinstance(given, str | os.PathLike)
            registration = _registration(os.fspath(given)) if named else []
            found = find(given, *registration, built_in=BUILT_IN_NAMES)
            own = find(*registration).digest if named else found.digest
            users = [file for path in found.modules.values() for file in python_files(path)]
            files = [file for path in found.installed.values() for file in python_files(path)]
            for word, path in found.files.items():
                if word not in self._outputs.get(label(given), ()):
                    files += self._files_in(path) if path.is_dir() else [path]
            self._differences |= {
                file: _differences_from_file(file)
                for file in users
                if file not in self._differences
            }
            differences = [self._differences[file] for file in users]
            self._inputs[id(given)] = [own, differences, *map(self._digest, users + files)]
        return self._inputs[id(given)]

    def _files_in(self, folder: Path) -> list[Path]:
        paths = list(itertools.islice(folder.rglob("*"), _MOST_FILES + 1))
        if len(paths) > _MOST_FILES:
            raise BelatedError(
                f"{str(folder)!r} has over {_MOST_FILES:,} files to check for changes; "
                "let the spec name a smaller folder, or a file"
            )
        return sorted(
            one for one in paths if one.is_file() and not one.is_relative_to(self._folder)
        )

    def _digest(self, path: Path) -> str:
        if path not in self._files:
            try:
                with path.open("rb") as file:
                    self._files[path] = hashlib.file_digest(file, "sha256").hexdigest(), path.stat()
            except OSError as error:
                raise BelatedError(
                    f"cannot read {str(path)!r} ({error.strerror}); make it readable"
                ) from None
        return self._files[path][0]


def _registration(text: str) -> list[Any]:
    """Return what a Gymnasium id stands for, since a script can register one as it likes."""
    env = gymnasium.registry.get(Spec.parse(text).name)
    return (
        [env.entry_point, env.kwargs, env.max_episode_steps, env.additional_wrappers] if env else []
    )


class OutputFiles:
    """Finds the files that a spec names and its own runs write, such as a log. Keys omit them.

    Make this before any problem or agent is built. A value in a spec that names no file then, but
    names one later, is an output of that spec.
    """

    def __init__(self, things: Iterable[object]) -> None:
        self._absent = {label(thing): find(thing).words for thing in things}

    def record(self, known: dict[str, list[str]], specs: Iterable[str] | None = None) -> bool:
        """Add the files that have appeared to `known`, and return whether there were any."""
        found = [
            (spec, word)
            for spec in specs or self._absent
            for word in filter(os.path.exists, self._absent.get(spec, ()))
            if word not in known.get(spec, ())
        ]
        for spec, word in found:
            known.setdefault(spec, []).append(word)
        return bool(found)


def _differences_from_file(file: Path) -> list[str]:
    """Return the loaded functions and constants that differ from those in their module's file.

    They differ if the file was edited after its import, or if the module was patched. The runs then
    play other code than the file's hash describes.
    """
    modules = [one for one in list(sys.modules.values()) if _is_from(one, file)]
    try:
        tree = ast.parse(file.read_bytes()) if modules else ast.Module([], [])
        codes = list(nested_code(compile(tree, str(file), "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return ["unreadable"]
    variables = set(operands(codes[0], "STORE_GLOBAL", "STORE_ATTR"))
    return [
        change
        for module in modules
        for change in _changed_definitions(
            module, tree.body, set(codes), variables, module.__name__
        )
    ]


def _is_from(module: Any, file: Path) -> bool:
    name = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(name, str) and name.endswith(file.name) and Path(name).resolve() == file


def _changed_definitions(
    owner: Any, body: list[ast.stmt], codes: set[CodeType], variables: set[str], module: str
) -> Iterator[str]:
    loaded = vars(owner)
    for name, value in loaded.items():
        own = isinstance(value, FunctionType) and value.__module__ == module
        if own and value.__code__ not in codes:
            yield f"{name} {fingerprint(value.__code__)!r}"
    for node in body:
        match node:
            case ast.ClassDef(name=name) if isinstance(loaded.get(name), type):
                yield from _changed_definitions(loaded[name], node.body, codes, variables, module)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                now = loaded.get(name)
                if value and name not in variables and isinstance(now, int | float | str | tuple):
                    with suppress(ValueError):  # it is not a literal
                        if repr(now) != repr(ast.literal_eval(value)):
                            yield f"{name} {now!r}"
