"""`belated serve`."""

import os
from typing import Annotated

from typer import Option

from belated.cli import flags
from belated.core import extras


def command(
    database: flags.Database,
    host: Annotated[
        str, Option(metavar="H", help="Any but a loopback address needs BELATED_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 picks a free one.")] = 8000,
    defer_vacuum: Annotated[
        bool,
        Option(
            "--defer-vacuum",
            help="Leave the VACUUM after an erasure to belated vacuum.",
        ),
    ] = False,
) -> None:
    """Make live decisions over HTTP, and show a status page."""
    extras.require("serve")
    from belated.live.service.server import serve

    token, read_token = (
        os.environ.get(name, "").strip() or None for name in ("BELATED_TOKEN", "BELATED_READ_TOKEN")
    )
    serve(database, host, port, token, read_token=read_token, defer_vacuum=defer_vacuum)
