"""The arguments and options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


class _Order(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def column(meaning: str, *spelling: str) -> Any:
    """Declare an option that names a column of the log."""
    return Option(*spelling, metavar="COLUMN", help=meaning)


Json = Annotated[bool, Option("--json", help="Print JSON, not tables.")]
Database = Annotated[
    str, Argument(metavar="DATABASE", help="A SQLite file, or a postgresql:// URL.")
]

Log = Annotated[
    Path,
    Argument(metavar="LOG", help="CSV, Excel, Parquet or JSON Lines, or one in gzip or zip."),
]
EventIsBad = Annotated[
    bool, Option("--event-is-bad", help="The outcome is one to avoid, such as churn.")
]
Window = Annotated[
    str | None,
    Option(metavar="TIME", help="How long outcomes count, such as 90d. [default: proposed]"),
]
Figures = Annotated[Path | None, Option(metavar="DIR", help="Save figures in this folder.")]


def _log_flags(
    action: Annotated[str, column("What was chosen.")],
    decided: Annotated[str | None, column("When it was chosen.")] = None,
    outcome_at: Annotated[str | None, column("When the outcome came; empty if none has.")] = None,
    duration: Annotated[str | None, column("Time to the outcome, or to last contact.")] = None,
    event: Annotated[
        str | None,
        Option(metavar="COLUMN[=VALUE]", help="Whether there was an outcome, or its code."),
    ] = None,
    value: Annotated[str | None, column("The outcome's amount. [default: each is 1]")] = None,
    last_seen: Annotated[str | None, column("The date of last contact.")] = None,
    never: Annotated[
        list[str] | None,
        Option(metavar="[COLUMN=]VALUE", help="Means no outcome. May be repeated."),
    ] = None,
    outcomes: Annotated[
        Path | None, Option(metavar="FILE", help="The outcomes, joined by --id or --subject.")
    ] = None,
    decision_when: Annotated[
        str | None, Option(metavar="COLUMN=VALUE", help="Which rows are decisions.")
    ] = None,
    outcome_when: Annotated[
        str | None, Option(metavar="COLUMN=VALUE", help="Which rows are outcomes.")
    ] = None,
    id: Annotated[
        str | None, column("What names the decision, as its outcomes do.", "--id")
    ] = None,
    subject: Annotated[str | None, column("Whom the decision was about.")] = None,
    context: Annotated[
        list[str] | None, column("Something known when choosing. May be repeated.")
    ] = None,
    probability: Annotated[str | None, column("The chance that the action had.")] = None,
    unit: Annotated[
        str, Option("--unit", metavar="UNIT", help="Of durations: s, min, h, d, w, mo or y.")
    ] = "d",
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
        _Order | None, Option(help="How to read 01/02/2024, if the log leaves it open.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
) -> None:
    """Declare the flags that describe a log, which are the fields of a `Layout`."""


def with_log_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `log_flags` parameter with the flags that describe a log.

    The command is called with a dictionary of the flags that were given.
    """
    return _with_flags(command, dict(signature(_log_flags).parameters))


def with_optional_log_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Do as `with_log_flags` does, with --action optional too."""
    shared = dict(signature(_log_flags).parameters)
    return _with_flags(command, shared | {"action": shared["action"].replace(default=None)})


def _with_flags(command: Callable[..., None], shared: dict[str, Parameter]) -> Callable[..., None]:
    @wraps(command)
    def run(**given: Any) -> None:
        values = {name: given.pop(name) for name in shared}
        changed = {
            name: value
            for name, value in values.items()
            if value not in (None, shared[name].default)
        }
        command(log_flags=changed, **given)

    parameters = [
        one.replace(kind=Parameter.KEYWORD_ONLY)
        for own in signature(command).parameters.values()
        for one in (shared.values() if own.name == "log_flags" else [own])
    ]
    vars(run)["__signature__"] = Signature(parameters)
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
