"""`belated vacuum`."""

import typer

from belated.cli import flags


def command(database: flags.Database) -> None:
    """Rewrite a SQLite file, so that it keeps no stray copies of deleted rows."""
    from belated.live.engine import Engine

    with Engine(database, create=False, housekeeping=False) as engine:
        typer.echo("The file has been rewritten." if engine.vacuum() else "No VACUUM is owed.")
