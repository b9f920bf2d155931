"""The settings that keep Ray from contacting anything but the cluster."""

import os
import secrets
import site
from pathlib import Path

_RESERVED = {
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
_DEFAULTS = {"RAY_task_oom_retries": "1"}

NO_TPU = {"TPU": 0}
"""A node's resources. Ray asks Google's metadata server about any TPU that it finds."""


def for_joining() -> dict[str, str]:
    """Return the environment of a process that joins the user's cluster, with their token."""
    return {**_DEFAULTS, **os.environ, **_RESERVED}


def for_private_cluster(home: Path) -> dict[str, str]:
    """Return the environment of a cluster that stays on loopback, and prepare its home folder."""
    # Without this file Ray asks three clouds' metadata servers where it is, even with its usage
    # statistics off. It looks for the file only in the home folder.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("RAY_")},
        **_DEFAULTS,
        **_RESERVED,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` is found from the real home
        "RAY_AUTH_MODE": "token",  # loopback is open to the machine's other users
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "no_proxy": ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy")])),
    }
