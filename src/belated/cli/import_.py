"""`belated import`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from belated.cli import flags
from belated.core.errors import BelatedError

if TYPE_CHECKING:
    from belated.live.transfer.load import Receipt
    from belated.live.transfer.periods.load import Receipt as PeriodReceipt

# What to do instead, for each flag that a learner with a period does not take.
_INSTEAD = {
    "context": "give the one column that matters most as --state",
    "event_is_bad": "write losses as negative totals",
    "only": "delete the other rows from the file",
    "since": "delete the earlier rows from the file",
    "as_of": "empty the totals that are not known yet",
    "unit": "write the unit in --period and --window, as in 1d",
}
_OTHERWISE = (
    "give a row for each period, with --decided, --action and --value, or import this log into a "
    "learner with no period"
)


@flags.with_log_flags
def command(
    database: flags.Database,
    log: flags.Log,
    name: Annotated[str, Option("--name", metavar="NAME", help="The learner to load it into.")],
    log_flags: dict[str, Any],
    event_is_bad: flags.EventIsBad = False,
    window: Annotated[
        str | None,
        Option(metavar="TIME", help="How long outcomes count, such as 90d. For a new learner."),
    ] = None,
    period: Annotated[
        str | None,
        Option(
            metavar="TIME", help="What a total covers, such as 1d. For a new learner of totals."
        ),
    ] = None,
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="Where its days start, such as Europe/Berlin. [default: UTC]"),
    ] = None,
    state: Annotated[str | None, flags.column("The region or category, with a period.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Start a live learner from a log of past decisions or totals, or add what is new in one."""
    from belated.live.transfer.load import find_settings

    receipt: Receipt | PeriodReceipt
    if period is not None or ((found := find_settings(database, name)) and found.period):
        log_flags |= {"state": state} | ({"event_is_bad": True} if event_is_bad else {})
        settings = {"period": period, "window": window, "timezone": timezone}
        receipt = _load_periods(database, name, log, log_flags, settings)
        text = _periods_as_text(receipt)
        fields = {"totals": receipt.totals._asdict(), "actions": receipt.actions._asdict()}
    elif state is not None or timezone is not None:
        flag, fix = (
            ("--timezone", "write each time with its offset")
            if state is None
            else ("--state", "give the column as --context")
        )
        raise BelatedError(
            f"{flag} is for a learner with a period; to start one from totals add --period, such "
            f"as 1d, and for a log of decisions {fix}"
        )
    else:
        receipt = _load_decisions(database, name, log, log_flags, window, event_is_bad)
        text, fields = _decisions_as_text(receipt), {}
    if as_json:
        skipped = {reason: rows.total for reason, rows in receipt.skipped.items()}
        content = receipt._asdict() | fields | {"skipped": skipped}
        content.pop("corrections", None)  # sentences for the text; `corrected_rows` is the data
        text = json.dumps(content, indent=2)
    typer.echo(text)
    for warning in receipt.warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _load_decisions(
    database: str,
    name: str,
    log: Path,
    log_flags: dict[str, Any],
    window: str | None,
    event_is_bad: bool,
) -> "Receipt":
    from belated.display.progress import compiling_notice, progress_bar
    from belated.history.layout import Layout
    from belated.history.spans import read_span
    from belated.live.transfer.load import load
    from belated.live.transfer.periods.rows import is_export

    if is_export(log, log_flags):
        raise BelatedError(
            f"{log} is an export of totals, which only a learner with a period takes; "
            "give a new --name, with the --period, --window and --timezone of its learner"
        )
    layout = Layout(**log_flags)
    days = None if window is None else read_span(window, layout.unit)
    with compiling_notice(), progress_bar("Importing", 1, shown=True) as advance:
        return load(database, name, log, layout, days, event_is_bad=event_is_bad, advance=advance)


def _load_periods(
    database: str, name: str, log: Path, log_flags: dict[str, Any], settings: dict[str, Any]
) -> "PeriodReceipt":
    from belated.display.progress import progress_bar
    from belated.live.transfer.periods.load import load
    from belated.live.transfer.periods.rows import Columns

    known = {field.name for field in dataclasses.fields(Columns)}
    if unfit := [flag for flag in log_flags if flag not in known]:
        raise BelatedError(
            f"--{unfit[0].replace('_', '-')} is for a log of single decisions, and a learner with "
            f"a period learns from totals; {_INSTEAD.get(unfit[0], _OTHERWISE)}"
        )
    with progress_bar("Importing", 1, shown=True) as advance:
        return load(database, name, log, Columns(**log_flags), **settings, advance=advance)


def _periods_as_text(receipt: "PeriodReceipt") -> str:
    from belated.display.table import render
    from belated.tables.names import listed

    counts = {"totals": receipt.totals, "actions": receipt.actions}
    body = [[what, *(f"{n:,}" for n in changes)] for what, changes in counts.items()]
    periods = f", for the periods {receipt.first} to {receipt.last}" if receipt.first else ""
    lines = [
        render([receipt.name, "added", "corrected", "already there"], body, left=1),
        f"Read {receipt.rows:,} row{'' if receipt.rows == 1 else 's'}{periods}.",
    ]
    lines += receipt.corrections
    if more := receipt.totals.corrected + receipt.actions.corrected - len(receipt.corrections):
        lines.append(f"Corrected {more:,} more.")
    for what, names in (("actions", receipt.new_actions), ("states", receipt.new_states)):
        lines += [f"New {what}: {listed(names)}."] if names else []
    return "\n".join(lines + [rows.sentence(reason) for reason, rows in receipt.skipped.items()])


def _decisions_as_text(receipt: "Receipt") -> str:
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
