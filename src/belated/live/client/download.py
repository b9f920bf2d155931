"""An export, fetched into a file that appears only once it is whole."""

from belated.core.files import StrPath
from belated.live.client.connection import Connection
from belated.live.transfer import target


def export(connection: Connection, path: StrPath) -> int:
    """Write the file, and return the number of rows."""
    suffix = target.suffix_of(path)
    with target.opened(path) as file:
        call = connection.call(is_long=True)
        reply = connection.send(call, "GET", f"/export?format={suffix[1:]}", sink=file)
        if not (rows := reply.headers.get("belated-rows", "")).isdecimal():
            raise reply.foreign()
        return int(rows)
