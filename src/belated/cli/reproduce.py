"""`belated reproduce`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from belated.cli.flags import Json


def command(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]",
            help="returns, convergence, delay-cost, ducrl2 or tuning. [default: all]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the figures as PNG and PDF, and the numbers as CSV."),
    ] = None,
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Processes that share the runs. [default: one a core]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the papers' experiments, and print our numbers beside theirs."""
    from belated.core.cores import cores
    from belated.lab.reproduce import registry
    from belated.lab.reproduce.finding import prepare_folder, write_files

    experiments, records = registry.choose(name), []
    if out:
        prepare_folder(out)
    for title, experiment in experiments.items():
        typer.echo(f"Running {title}.", err=True)
        finding = experiment(jobs or cores())
        records += finding.records(title)
        if not as_json:
            typer.echo(f"{finding}\n")
        if out:
            write_files(out, title, finding)
    if as_json:
        typer.echo(json.dumps(records, indent=2))
    if out:
        typer.echo(f"Figures and numbers: {out}", err=True)
