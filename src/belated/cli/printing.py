"""How `evaluate` and `rehearse` give their answer."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from belated.offline.account import Account


def show(work: Callable[[], "Account"], out: Path | None, *, as_json: bool) -> None:
    """Print the account that some work gives, and save its figures."""
    from belated.offline.account import make_folder

    if out:
        make_folder(out)
    account = work()
    typer.echo(json.dumps(account.to_dict(), indent=2) if as_json else repr(account))
    for warning in account.warnings if as_json else ():
        typer.echo(f"Warning: {warning}", err=True)
    if out:
        typer.echo(f"Figures: {', '.join(map(str, account.save(out)))}", err=True)
