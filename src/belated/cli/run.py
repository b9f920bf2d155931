"""`belated run`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import belated
from belated.cli.flags import Json


def command(
    problem: Annotated[
        list[str],
        Argument(
            metavar="PROBLEM...",
            help="A name from 'belated list', a Gymnasium id, an .npz, or an experiment's .toml.",
        ),
    ],
    agent: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Repeat to compare. [default: the setting's own]"),
    ] = None,
    delay: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Such as poisson:50. Repeat to compare. [default: none]"),
    ] = None,
    length: Annotated[
        int | None,
        Option(metavar="N", help="Episodes, rounds or steps. [default: the setting's own]"),
    ] = None,
    seeds: Annotated[
        str | None,
        Option(metavar="N", help="Seeds 0 to N - 1, or a range, as 100-109. [default: 5]"),
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Runs at once. [default: 1, or the whole cluster]")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or on 'local'.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep each run here, and skip those it holds.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save learning curves as .png, .pdf or .svg.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare agents on a problem, while their feedback arrives late."""
    from belated.parallel.processes import started_early

    with (
        started_early(0 if ray else (jobs or 1) - 1, preload="belated.lab.runs.job"),
        redirect_stdout(sys.stderr if as_json else sys.stdout),  # a user's agent may print
    ):
        if plot:
            from belated.display.figures import check_path

            check_path(plot)
        results = belated.run(problem, agent, delay, length, seeds, jobs, out=out, ray=ray)
    typer.echo(json.dumps(results.summary().to_dicts(), indent=2) if as_json else str(results))
    if plot:
        results.plot(plot)
        typer.echo(f"Learning curves: {plot}", err=True)
    if results.failures:
        raise typer.Exit(1)
