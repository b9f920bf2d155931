"""`belated import`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from belated.cli import flags

if TYPE_CHECKING:
    from belated.live.transfer.load import Receipt


@flags.with_shape
def command(
    database: flags.Database,
    log: flags.Log,
    name: Annotated[str, Option("--name", metavar="NAME", help="The learner to load it into.")],
    shape: dict[str, Any],
    event_is_bad: flags.EventIsBad = False,
    window: Annotated[
        str | None,
        Option(metavar="TIME", help="How long outcomes count, such as 90d. For a new learner."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Start a live learner from a log of past decisions, or add what is new in one."""
    from belated.display.progress import compiling_notice, progress_bar
    from belated.history.layout import Layout
    from belated.history.spans import read_span
    from belated.live.transfer.load import load

    layout = Layout(**shape)
    days = None if window is None else read_span(window, layout.unit)
    with compiling_notice(), progress_bar("Importing", 1, shown=True) as advance:
        receipt = load(
            database, name, log, layout, days, event_is_bad=event_is_bad, advance=advance
        )
    if as_json:
        skipped = {reason: rows.total for reason, rows in receipt.skipped.items()}
        typer.echo(json.dumps(receipt._asdict() | {"skipped": skipped}, indent=2))
    else:
        typer.echo(_as_text(receipt))
    for warning in receipt.warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _as_text(receipt: "Receipt") -> str:
    from belated.display.table import render

    counts = {
        "rows read": receipt.rows,
        "decisions added": receipt.decisions,
        "decisions already there": receipt.known,
        "rewards added": receipt.rewards,
        "late rewards added": receipt.late,
    }
    lines = [render([receipt.name, ""], [[k, f"{n:,}"] for k, n in counts.items()], left=1)]
    lines += [rows.sentence(reason) for reason, rows in receipt.skipped.items()]
    if receipt.context:
        kinds = ", ".join(f"{key!r} as {kind}" for key, kind in receipt.context.items())
        lines.append(f"Read context {kinds}.")
    return "\n".join(lines)
