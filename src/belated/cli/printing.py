"""How `belated evaluate` and `belated rehearse` print their report."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from belated.offline.report import Report


def show(work: Callable[[], "Report"], out: Path | None, *, as_json: bool) -> None:
    """Run the work, print its report, and save the report's figures in `out`."""
    from belated.offline.report import make_folder

    make_folder(out)
    report = work()
    typer.echo(json.dumps(report.to_dict(), indent=2) if as_json else repr(report))
    for warning in report.warnings if as_json else ():
        typer.echo(f"Warning: {warning}", err=True)
    if out:
        from belated.offline.report import save_figures  # slow to import

        typer.echo(f"Figures: {', '.join(map(str, save_figures(report, out)))}", err=True)
