"""`belated export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from belated.cli import flags


def command(
    database: flags.Database,
    file: Annotated[Path, Argument(metavar="FILE", help="Ends in .parquet or .csv.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The learner. [default: the only one]")
    ] = None,
) -> None:
    """Write every decision of a live learner, with its probability and reward, or every period."""
    from belated.live.store.database import Database
    from belated.live.store.log import EventLog
    from belated.live.transfer.export import export, only_learner

    with Database(database, create=False) as store:
        name = only_learner(store) if name is None else name
        rows = export(store, name, file)
        noun = "row" if EventLog.find(store, name).settings.period else "decision"
    typer.echo(f"Wrote {rows:,} {noun}{'' if rows == 1 else 's'} to {file}")
