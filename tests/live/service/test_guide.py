"""The guide's terminal session, run by a shell against a real service."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.service.process import serving

ROOT = Path(__file__).parents[3]
ADDRESS = "http://127.0.0.1:8000"
STEP = re.compile(r"^\$ (.*(?:\n .*)*)\n([^$`\n].*)?", re.MULTILINE)
DRAWN = dict.fromkeys(["action", "probability"])


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_guides_commands_give_the_answers_shown(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    serve, (variable, _), *steps = STEP.findall(
        (ROOT / "docs/tutorials/live-decisions.md").read_text()
    )
    assert serve == ("belated serve shop.db", f"Listening on {ADDRESS}")
    assert steps
    environment = os.environ | {"PYTHON": sys.executable, "no_proxy": "*"}
    with serving(str(tmp_path / "shop.db")) as (_, url):
        start = f'belated() {{ "$PYTHON" -m belated "$@"; }}; {variable.replace(ADDRESS, url)}'
        for command, shown in steps:
            shell = ["sh", "-c", f"{start}; {command}"]
            done = subprocess.run(shell, cwd=tmp_path, env=environment, capture_output=True)
            assert done.returncode == 0, (command, done.stderr)
            if command.startswith("curl"):
                answer, expected = json.loads(done.stdout or "{}"), json.loads(shown or "{}")
                assert (list(answer), answer | DRAWN) == (list(expected), expected | DRAWN)
