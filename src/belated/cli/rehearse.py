"""`belated rehearse`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def _column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=meaning)


def command(
    log: Annotated[
        Path, Argument(metavar="LOG", help="CSV, TSV, Excel or Parquet; one row a decision.")
    ],
    action: Annotated[str, _column("What was chosen.")],
    decided: Annotated[str | None, _column("When it was chosen.")] = None,
    outcome_at: Annotated[str | None, _column("When the outcome came; empty if none has.")] = None,
    duration: Annotated[str | None, _column("Time to the outcome, or to last contact.")] = None,
    event: Annotated[str | None, _column("Whether the duration ended in the outcome.")] = None,
    event_is_bad: Annotated[
        bool, Option("--event-is-bad", help="The outcome is one to avoid, such as churn.")
    ] = False,
    value: Annotated[str | None, _column("The outcome's amount. [default: each is 1]")] = None,
    window: Annotated[
        str | None,
        Option(metavar="TIME", help="How long outcomes count, such as 90d. [default: proposed]"),
    ] = None,
    unit: Annotated[
        str, Option("--unit", metavar="UNIT", help="Of durations: s, min, h, d, w, mo or y.")
    ] = "d",
    rate: Annotated[
        float | None, Option(metavar="N", help="Decisions a day, where the log has no dates.")
    ] = None,
    as_of: Annotated[
        str | None,
        Option(metavar="DATE", help="When the log was taken. [default: its latest date]"),
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Skip earlier decisions.")] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="[COLUMN=]A,B", help="Keep these actions, or rows with these values."),
    ] = None,
    date_order: Annotated[
        DateOrder | None, Option(help="How to read 01/02/2024, if the log leaves it open.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Resamplings of the log.")] = 20,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save figures of the delays and the earnings.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """See what learning would have earned on a log of your past decisions."""
    from belated.history.layout import Layout
    from belated.history.log import read_log
    from belated.history.spans import read_span
    from belated.lab.rehearsal import report
    from belated.lab.rehearsal.result import rehearse

    order: Any = date_order.value if date_order else None
    columns = action, decided, outcome_at, duration, event, value
    layout = Layout(*columns, unit, order, as_of=as_of, since=since, only=only or ())
    days = None if window is None else read_span(window, unit)
    history = read_log(log, layout)
    if out:
        from belated.lab.rehearsal import figures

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
