"""Every example in the docs runs."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from belated.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def found(pattern):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(pattern, page.read_text(), re.MULTILINE))
    ]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", found(r"```python\n([\s\S]*?)```"))
def test_a_python_example_runs(code):
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("line", found(r"^belated (.*)"))
def test_a_command_runs(line):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert (result.exit_code, bool(result.stdout)) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
