"""The `belated` command. Each file is one command, and imports the library only when it runs."""

from typing import Annotated

import typer

import belated
from belated.cli import (
    evaluate,
    export,
    import_,
    rehearse,
    report,
    reproduce,
    run,
    serve,
    status,
    vacuum,
)
from belated.cli import list as list_command
from belated.cli.failures import concise_errors
from belated.core import caches, collector

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.command)
app.command("report")(report.command)
app.command("reproduce")(reproduce.command)
app.command("evaluate")(evaluate.command)
app.command("rehearse")(rehearse.command)
app.command("list")(list_command.command)
app.command("serve")(serve.command)
app.command("status")(status.command)
app.command("import")(import_.command)
app.command("export")(export.command)
app.command("vacuum")(vacuum.command)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"belated {belated.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Reinforcement learning when feedback comes late."""


def main() -> None:
    """Run the command that was typed."""
    collector.relax()
    caches.house_matplotlib()
    with concise_errors():
        app(prog_name="belated")
