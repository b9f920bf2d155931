"""`belated list`."""

import typer


def command() -> None:
    """Show every problem, agent and delay, with its options."""
    from belated.lab.catalogue import catalogue

    typer.echo(catalogue())
