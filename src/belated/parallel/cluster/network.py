"""Which cluster an address means, and the settings that keep Ray from contacting other hosts."""

import os
import re
import secrets
import site
import socket
import sys
from pathlib import Path

from belated.core.errors import BelatedError, quote

LOCAL = "local"
_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[\da-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_CONNECT_SECONDS = 3  # Ray itself would try a closed port for minutes

_FORCED_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # A head may post a report that says that reports are off. With no address, it cannot.
    "RAY_USAGE_STATS_REPORT_URL": "",
    # On Linux too. Otherwise Ray swaps 127.0.0.1 for the address of its route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Otherwise, under `uv run`, Ray uploads the working folder and installs it on each node.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}

# Ray retries a task that it kills for memory without end, whatever `max_retries` says. The
# driver's setting decides. One retry gives a new process to a task whose last one had leaked.
_DEFAULT_SETTINGS = {"RAY_task_oom_retries": "1"}

NO_TPU = {"TPU": 0}
"""A node's resources. Ray asks Google's metadata server about any TPU that it finds."""


def resolve(address: str) -> str:
    """Return the address to give Ray. Raise if it is malformed, or if nothing listens there."""
    if address == "auto":
        address = _callers_cluster() or os.environ.get("RAY_ADDRESS") or address
    if address in (LOCAL, "auto"):
        return address
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"]) < 2**16:
        raise BelatedError(
            f"{quote(address)} is not a Ray address; write local, auto, or the head's HOST:PORT"
        )
    try:
        socket.create_connection(
            (parts["host"].strip("[]"), int(parts["port"])), _CONNECT_SECONDS
        ).close()
    except (OSError, UnicodeError) as error:
        raise BelatedError(
            f"no Ray cluster answers at {address} ({getattr(error, 'strerror', None) or error}); "
            "give the address that `ray start --head` printed, or use local"
        ) from None
    return address


def _callers_cluster() -> str | None:
    ray = sys.modules.get("ray")
    return ray.get_runtime_context().gcs_address if ray and ray.is_initialized() else None


def joining_environment() -> dict[str, str]:
    """Return the environment of a process that joins the user's cluster, with their token."""
    return {**_DEFAULT_SETTINGS, **os.environ, **_FORCED_SETTINGS}


def private_environment(home: Path) -> dict[str, str]:
    """Return the environment of a cluster that stays on loopback, and prepare its home folder."""
    # Without this file Ray asks three clouds' metadata servers where it is, even with its usage
    # statistics off. It looks for the file only in the home folder.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("RAY_")},
        **_DEFAULT_SETTINGS,
        **_FORCED_SETTINGS,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` is found from the real home
        "RAY_AUTH_MODE": "token",  # loopback is open to the machine's other users
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "no_proxy": ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy")])),
    }
