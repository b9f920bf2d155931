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
    """Write every decision of a live learner, with its probability and reward."""
    from belated.live.engine import Engine
    from belated.live.transfer.export import export, only_learner

    with Engine(database, create=False) as engine:
        engine.retire(name := only_learner(engine.database) if name is None else name)
        rows = export(engine.database, name, file)
    typer.echo(f"Wrote {rows:,} decision{'' if rows == 1 else 's'} to {file}")
