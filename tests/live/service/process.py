"""`belated serve` in a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(database, token="", read_token=""):
    """Yield the process and its URL."""
    command = [sys.executable, "-m", "belated", "serve", database, "--port", "0"]
    environment = os.environ | {"BELATED_TOKEN": token, "BELATED_READ_TOKEN": read_token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Listening on http://127.0.0.1:"), line
            yield process, line.split()[-1]
        finally:
            process.kill()
