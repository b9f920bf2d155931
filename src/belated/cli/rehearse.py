"""`belated rehearse`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from belated.cli import flags


def command(
    log: flags.Log,
    action: flags.Action,
    decided: flags.Decided = None,
    outcome_at: flags.OutcomeAt = None,
    duration: flags.Duration = None,
    event: flags.Event = None,
    event_is_bad: flags.EventIsBad = False,
    value: flags.Value = None,
    window: Annotated[
        str | None,
        Option(metavar="TIME", help="How long outcomes count, such as 90d. [default: proposed]"),
    ] = None,
    unit: flags.Unit = "d",
    rate: Annotated[
        float | None, Option(metavar="N", help="Decisions a day, where the log has no dates.")
    ] = None,
    as_of: flags.AsOf = None,
    since: flags.Since = None,
    only: flags.Only = None,
    date_order: flags.DateOrder = None,
    seeds: Annotated[int, Option(metavar="N", help="Resamplings of the log.")] = 20,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save figures of the delays and the earnings.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """See what learning would have earned on a log of your past decisions."""
    from belated.history.layout import Layout
    from belated.history.log import read_log
    from belated.history.spans import read_span
    from belated.offline.rehearsal import report
    from belated.offline.rehearsal.result import rehearse

    order: Any = date_order.value if date_order else None
    columns = action, decided, outcome_at, duration, event, value
    layout = Layout(*columns, unit, order, as_of=as_of, since=since, only=only or ())
    days = None if window is None else read_span(window, unit)
    history = read_log(log, layout)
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
