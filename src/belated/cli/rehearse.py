"""`belated rehearse`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from belated.cli import flags


@flags.with_shape
def command(
    log: flags.Log,
    shape: dict[str, Any],
    event_is_bad: flags.EventIsBad = False,
    window: Annotated[
        str | None,
        Option(metavar="TIME", help="How long outcomes count, such as 90d. [default: proposed]"),
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="N", help="Decisions a day, where the log has no dates.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Resamplings of the log.")] = 20,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save figures of the delays and the earnings.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """See what learning would have earned on a log of your past decisions."""
    from belated.history.layout import Layout
    from belated.history.reading import read_log
    from belated.history.spans import read_span
    from belated.offline.rehearsal import report
    from belated.offline.rehearsal.result import rehearse

    layout = Layout(**shape)
    days = None if window is None else read_span(window, layout.unit)
    history = read_log(log, layout, days)
    if out:
        from belated.offline.rehearsal import figures

        figures.make_folder(out)
    result = rehearse(history, days, event_is_bad=event_is_bad, rate=rate, seeds=seeds)
    if as_json:
        typer.echo(json.dumps(report.as_object(result), indent=2))
        for warning in result.warnings:
            typer.echo(f"Warning: {warning}", err=True)
    else:
        typer.echo(report.as_text(result))
    if out:
        typer.echo(f"Figures: {', '.join(map(str, figures.save_figures(result, out)))}", err=True)
