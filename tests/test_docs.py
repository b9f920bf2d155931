"""Every example in the docs runs, every link leads somewhere, and nothing public is left out."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

import belated
from belated.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
EXAMPLE = re.compile(r"^```(\w*)\n(?:# file: (\S+)\n)?([\s\S]*?)^```", re.MULTILINE)


@pytest.mark.filterwarnings("error:.*missing from the results")
@every_page
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for language, file, code in EXAMPLE.findall(page.read_text()):
        if file:
            Path(file).write_text(code)
        elif language == "python" and "examples.stable_baselines" in code:
            run_with_pytorch(code)
        elif language == "python":
            exec(code, {"__name__": "example"})
        else:
            for line in re.findall(r"^belated (.*)", code, re.MULTILINE):
                words = shlex.split(line, comments=True)
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert (result.exit_code, bool(result.stdout)) == (0, True), line


def run_with_pytorch(code):
    """Keep its threads and its memory out of the process that runs the other tests."""
    if not find_spec("stable_baselines3"):
        pytest.skip("needs stable-baselines3, which PyTorch makes too large for the test extra")
    subprocess.run([sys.executable, "-W", "error::UserWarning:__main__", "-c", code], check=True)


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), target.name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def missing(words, page):
    text = (ROOT / page).read_text()
    return [word for word in words if not re.search(rf"{re.escape(word)}(?![\w-])", text)]


def test_the_index_lists_every_page():
    pages = [f"{page.parent.name}/{page.name}" for page in ROOT.glob("docs/*/*.md")]
    assert missing(pages, "docs/index.md") == []


def test_the_reference_has_every_name_command_and_flag():
    commands = typer.main.get_command(app).commands
    options = [option for command in commands.values() for option in command.params]
    flags = [flag for option in options for flag in option.opts if flag.startswith("--")]
    words = [*(f"belated {name}" for name in commands), *flags]
    assert missing(words, "docs/reference/commands.md") == []
    names = [name for name in belated.__all__ if name != "features"]
    names += [f"features.{name}" for name in belated.features.__all__]
    assert missing([f"::: belated.{name}" for name in names], "docs/reference/python.md") == []
