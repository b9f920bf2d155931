"""`belated rehearse`."""

from typing import Annotated, Any

from typer import Option

from belated.cli import flags, printing


@flags.with_log_flags
def command(
    log: flags.Log,
    log_flags: dict[str, Any],
    event_is_bad: flags.EventIsBad = False,
    window: flags.Window = None,
    rate: Annotated[
        float | None, Option(metavar="N", help="Decisions a day, where the log has no dates.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Resamplings of the log.")] = 20,
    out: flags.Figures = None,
    as_json: flags.Json = False,
) -> None:
    """See what learning would have earned on a log of your past decisions."""
    from belated.logs import rehearse

    given: dict[str, Any] = {
        "window": window,
        "event_is_bad": event_is_bad,
        "rate": rate,
        "seeds": seeds,
    }
    printing.show(lambda: rehearse(log, **log_flags, **given), out, as_json=as_json)
