"""The public surface, one fact a line. To record additions: python -m tests.promises.surface"""

import asyncio
import contextlib
import inspect
import json
import re
import tempfile
from pathlib import Path

import gymnasium
import httpx
import numpy as np
import polars as pl
import typer.main
from typer.testing import CliRunner

import belated
from belated.cli import app
from belated.delays.registry import LAWS
from belated.lab.reproduce.registry import EXPERIMENTS
from belated.lab.settings import SETTINGS
from belated.lab.study import experiment
from belated.live.engine import Engine
from belated.live.errors import RefusalError
from belated.live.service.app import create_app
from belated.live.service.guard import Guard

RECORD = Path(__file__).with_name("surface.txt")
# An agent's defaults are a rule that may get better, so the values of these are no promise.
_TUNED = {"beta", "confidence", "exploration", "rate", "samples", "step_size", "steps", "width"}
LOG = Path(__file__).parents[2] / "examples" / "generated_shop_log.csv"


def surface():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return {*_python(), *_specs(), *_commands(), *_outputs(), *_service()}


def signature(name, function):
    """An argument's place, name and default are a fact each, so that more can follow."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name} needs ({', '.join(p.name for p in named if p.default is p.empty)})"
    for place, one in enumerate(parameters):
        unfixed = one.default is one.empty or one.name in _TUNED
        default = "" if unfixed else f"={_shown(one.default)}"
        where = "keyword" if one.kind is one.KEYWORD_ONLY else f"argument {place}"
        yield f"{name} {where}: {one.replace(annotation=one.empty, default=one.empty)}{default}"


def _shown(default):
    return getattr(default, "__name__", None) or repr(default)


def _python():
    for module in (belated, belated.features):
        for name in module.__all__:
            thing = getattr(module, name)
            yield (name := f"python {module.__name__}.{name}")
            if inspect.isclass(thing):
                yield from _members(name, thing)
            if callable(thing) and thing not in _MADE_BY_BELATED:
                yield from signature(name, thing)
    for name, thing in _objects().items():
        for member in {*getattr(thing, "__dict__", ()), *_own(type(thing))}:
            if not member.startswith("_"):
                yield f"python {name}.{member}"


_MADE_BY_BELATED = (belated.BelatedError, belated.Decision, belated.Policy, belated.Results)


def _own(kind):
    ours = [vars(one) for one in kind.__mro__ if one.__module__.startswith("belated.")]
    return {name for names in ours for name in names if name == "__call__" or name[0] != "_"}


def _members(name, kind):
    for member in _own(kind):
        yield f"{name}.{member}"
        if inspect.isroutine(method := getattr(kind, member)):
            yield from signature(f"{name}.{member}", method)


def _objects():
    """Return an object of each public class, and what each function returns."""
    maps, env = belated.features, gymnasium.make("FrozenLake-v1")
    episodic = [
        make(maps.for_env(env), 5, 0) for make in (belated.PSVI, belated.LPSVI, belated.UCBVI)
    ]
    with belated.Learner("objects.db", window="1d") as learner:
        decision = learner.decide(["a"])
    objects = [
        *episodic,
        *(belated.PSLB(1), belated.LinUCB(1), belated.DPSRL(1, 1), belated.DUCRL2(1, 1)),
        *(learner, decision, belated.run("riverswim", length=1, seeds=1)),
    ]
    table = pl.DataFrame({"offer": ["a", "b"], "won": [1, 0]})
    features = [
        maps.OneHot(1, 1),
        maps.Table(np.ones((1, 1, 1))),
        maps.Grid(0, 1, 1),
        maps.Function(print, 1, 1),
    ]
    return (
        {f"belated.{type(one).__name__}": one for one in objects}
        | {f"belated.features.{type(one).__name__}": one for one in features}
        | {
            "belated.PSVI.plan()": episodic[0].plan(),
            "belated.evaluate()": belated.evaluate(table, action="offer", event="won"),
            "belated.solve()": belated.solve("garnet"),
            "belated.train()": belated.train(lambda: env, episodic[0], 1, workers=1),
        }
    )


def _specs():
    yield from (f"key of an experiment file: {key}" for key in experiment._KEYS)
    yield from (f"command belated reproduce {name}" for name in EXPERIMENTS)
    registries = {"delay": LAWS}
    for setting in SETTINGS.values():
        yield f"spec {setting.name}: {next(iter(setting.agents))} for {setting.length} by default"
        registries[f"{setting.name} problem"] = setting.problems
        registries[f"{setting.name} agent"] = setting.agents
    for kind, registry in registries.items():
        for name, maker in registry.items():
            yield from signature(f"spec {kind} {name}", maker)


def _commands():
    group = typer.main.get_command(app)
    for name, command in {"": group, **group.commands}.items():
        name = f"command belated {name}".strip()
        needed = [one.opts[0] for one in command.params if one.required]
        yield f"{name} needs ({', '.join(needed)})"
        for place, one in enumerate(command.params):
            if one.param_type_name == "argument":
                yield f"{name} argument {place}: {one.name}{'...' * (one.nargs < 0)}"
                continue
            default = "" if one.required else f"={one.default!r}"
            for flag in (*one.opts, *one.secondary_opts):
                yield f"{name} {flag}{default}{' repeated' * one.multiple}"


def keys(name, value):
    """Yield the path to each key of some JSON."""
    if isinstance(value, list):
        for item in value:
            yield from keys(f"{name}[]", item)
    elif isinstance(value, dict) and not name.endswith(".counts"):  # whose keys are users' actions
        for key, item in value.items():
            yield f"{name}.{key}"
            yield from keys(f"{name}.{key}", item)


def _printed(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return keys(f"json belated {words[0]} ", json.loads(result.stdout))


def _outputs():
    columns = ["--action", "email", "--decided", "sent_at", "--outcome-at", "ordered_at"]
    Path("short.csv").write_text("".join(LOG.read_text().splitlines(keepends=True)[:300]))
    yield from _printed("run", "riverswim", "garnet", "--length", 2, "--seeds", 1)
    yield from _printed("rehearse", "short.csv", *columns, "--seeds", 2, "--window", "30d")
    yield from _printed("evaluate", LOG, *columns, "--context", "country")
    yield from _printed("import", "log.db", "short.csv", "--name", "a", *columns, "--window", "30d")
    yield from _printed("status", "log.db")
    with belated.Learner("log.db", "a") as learner:
        learner.export("export.parquet")
    results = belated.run("garnet", length=2, seeds=1)
    frames = {"summary": results.summary(), "curves": results.curves()}
    for name, frame in (frames | {"export": pl.read_parquet("export.parquet")}).items():
        yield from (f"column of {name}: {column}" for column in frame.columns)


def _service():
    with Engine("log.db", create=False) as engine:
        schema, metrics = (asyncio.run(_get(engine, at)) for at in ("/openapi.json", "/metrics"))
    schema = json.loads(schema)
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            yield (name := f"route {method.upper()} {path}")
            parts = {"body": route.get("requestBody", {})} | route["responses"]
            for part, described in parts.items():
                if not described or part == "default" or part[0] in "45":
                    continue
                yield f"{name} {part}"
                shape = described.get("content", {}).get("application/json", {}).get("schema", {})
                yield from _fields(f"{name} {part} ", shape, schema, needs=part == "body")
    yield from (f"metric {name}" for name in re.findall(r"^# TYPE (belated_.*)", metrics, re.M))
    kinds = [RefusalError]
    for kind in kinds:
        kinds += kind.__subclasses__()
        yield f"error {kind.status} {kind.code}"


async def _get(engine, path):
    in_process = httpx.ASGITransport(create_app(engine, Guard()))
    async with httpx.AsyncClient(transport=in_process, base_url="http://localhost") as client:
        return (await client.get(path)).text


def _fields(name, shape, schema, needs):
    if "$ref" in shape:
        shape = schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
    if needs and "properties" in shape:
        yield f"{name.strip()} needs ({', '.join(shape.get('required', ()))})"
    for key, field in shape.get("properties", {}).items():
        yield f"{name}.{key}"
        yield from _fields(f"{name}.{key}", field, schema, needs)
    for option in shape.get("anyOf", ()):
        yield from _fields(name, option, schema, needs)
    if "items" in shape:
        yield from _fields(f"{name}[]", shape["items"], schema, needs)
    yield from (f"{name} may be {value}" for value in shape.get("enum", ()))


if __name__ == "__main__":
    recorded = RECORD.read_text().splitlines() if RECORD.exists() else []
    RECORD.write_text("".join(f"{fact}\n" for fact in sorted({*recorded, *surface()})))
