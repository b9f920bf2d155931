"""`belated status`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer import Option

from belated.cli import flags


def command(
    database: flags.Database,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The learner. [default: all of them]")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show what live learners have decided, and what they have learned."""
    from belated.live.engine import Engine

    with Engine(database, create=False, housekeeping=False) as engine:
        found = [engine.status(one) for one in (engine.names() if name is None else [name])]
    if as_json:
        typer.echo(json.dumps(found[0] if len(found) == 1 else found, indent=2))
    else:
        parts = [part for status in found for part in _paragraphs(status)]
        typer.echo("\n\n".join(parts) or "This database has no learners yet.")


def _paragraphs(status: dict[str, Any]) -> Iterator[str]:
    from belated.display.table import estimate, render
    from belated.live.status import COUNTS

    settings = [f"window {_span(status['window'])}"]
    if status["horizon"]:
        settings.append(f"horizon {status['horizon']}")
    if status["holdout"]:
        settings.append(f"holdout {100 * status['holdout']:g}%")
    if status["half_life"]:
        settings.append(f"half-life {_span(status['half_life'])}")
    if status["retention"]:
        settings.append(f"retention {_span(status['retention'])}")
    yield f"{status['name']}: {', '.join(settings)}"
    yield render(list(COUNTS), [[f"{status[key]:,}" for key in COUNTS]], left=0)
    if status["actions"]:
        rows = [
            [one["action"], f"{one['decisions']:,}", estimate(one["estimate"]), _interval(one)]
            for one in status["actions"]
        ]
        yield render(["action", "decisions", "estimate", "95% interval"], rows, left=1)
        if status["provisional"]:
            yield "No window has closed yet, so estimates cover only the ages seen so far."
    if delays := [one for one in status["delays"] if one["rewards"]]:
        rows = [[_span(one["up_to"]), f"{one['rewards']:,}"] for one in delays]
        yield render(["delay up to", "rewards"], rows, left=1)
    if lift := status["lift"]:
        unit = "journey" if status["horizon"] else "decision"
        so_far = f" Provisional: it covers the first {_span(lift['age'])}."
        yield (
            f"Lift over the holdout: {estimate(lift['lift'])} a {unit} (95% interval: "
            f"{_interval(lift)}); the learner earns {estimate(lift['learner'])}, and the holdout "
            f"{estimate(lift['holdout'])}.{so_far if lift['provisional'] else ''}"
        )
    for warning in status["warnings"]:
        yield f"Warning: {warning}"


def _interval(of: dict[str, Any]) -> str:
    from belated.display.table import estimate

    return "–" if of["low"] is None else f"{estimate(of['low'])} to {estimate(of['high'])}"


def _span(seconds: float) -> str:
    from belated.history.spans import span, unit_days

    return span(seconds * unit_days("s"))
