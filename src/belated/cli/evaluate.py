"""`belated evaluate`."""

from typing import Annotated, Any

from typer import Argument, Option

from belated.cli import flags, printing


@flags.with_optional_log_flags
def command(
    log: Annotated[
        str, Argument(metavar="LOG", help="A table of past decisions, or a learner's database.")
    ],
    log_flags: dict[str, Any],
    event_is_bad: flags.EventIsBad = False,
    window: flags.Window = None,
    policy: Annotated[
        list[str] | None, flags.column("What a policy of yours would choose. May be repeated.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The learner, if LOG is a database.")
    ] = None,
    out: flags.Figures = None,
    as_json: flags.Json = False,
) -> None:
    """See whether another policy would have earned more on a log of your past decisions."""
    from belated.logs import evaluate

    given: dict[str, Any] = {
        "name": name,
        "policy": policy or (),
        "window": window,
        "event_is_bad": event_is_bad,
    }
    printing.show(lambda: evaluate(log, **log_flags, **given), out, as_json=as_json)
