"""The built package is whole, and runs where nothing but a temporary folder can be written."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "belated"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = ["client", "deep", "postgres", "ray", "serve"]
# Root may write anywhere, unless it gives up that right.
HUMBLY = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
MAIN_JOB = "run synthetic --agent psvi --delay poisson:50 --length 60 --seeds 1"


def modules(*requirements):
    names = (re.match(r"[\w-]+", one)[0] for one in requirements)
    return {name.removesuffix("-cpu").replace("-", "_") for name in names}


OPTIONAL = modules(*(one for extra in EXTRAS for one in PROJECT["optional-dependencies"][extra]))


def remarks(done):
    """Return the lines of standard error, less one that only a slow machine gets."""
    return [line for line in done.stderr.splitlines() if "building the font cache" not in line]


def build(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """A wheel that is built from the source distribution, and so checks that too."""
    pytest.importorskip("hatchling")
    folder = tmp_path_factory.mktemp("build")
    subprocess.run(["tar", "-xf", build("sdist", ROOT, folder / "sdist")], cwd=folder, check=True)
    [source] = folder.glob("belated-*")
    return build("wheel", source, folder / "wheel")


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    """The wheel unpacked in a read-only folder."""
    folder = tmp_path_factory.mktemp("site")
    shutil.unpack_archive(wheel, folder, "zip")
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    yield folder
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@pytest.fixture
def belated(site, tmp_path):
    """Runs the command from the read-only folder, with no extras and no home."""
    prefix = HUMBLY if os.geteuid() == 0 else []
    if prefix and not shutil.which(prefix[0]):
        pytest.skip("root needs setpriv to find a folder read-only")
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({sorted(OPTIONAL)})); "
        "from belated.cli import main; main()"
    )
    env = {"PATH": os.environ["PATH"], "HOME": str(site / "missing"), "TMPDIR": str(tmp_path)}

    def run(line, *paths):
        command = [*prefix, sys.executable, "-c", program, *line.split(), *paths]
        return subprocess.run(command, cwd=site, env=env, capture_output=True, text=True)

    return run


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = [one for one in PACKAGE.rglob("*") if one.is_file() and not one.name.startswith(".")]
    wanted = {one.relative_to(PACKAGE.parent) for one in files if "__pycache__" not in one.parts}
    with zipfile.ZipFile(wheel) as archive:
        assert {Path(name) for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_the_libraries_that_are_imported_are_those_that_are_declared():
    imported = set()
    for source in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= modules(*(alias.name for alias in node.names))
            elif isinstance(node, ast.ImportFrom):
                imported |= modules(node.module)
    libraries = imported - sys.stdlib_module_names - {"belated"} | {"tzdata"}  # zoneinfo imports it
    assert libraries == modules(*PROJECT["dependencies"]) | OPTIONAL


def test_the_main_job_runs_quietly_and_keeps_its_kernels_in_private(belated, tmp_path):
    done = belated(f"{MAIN_JOB} --plot", tmp_path / "x.png")
    assert done.returncode == 0
    assert [line.split()[0] for line in remarks(done)] == ["Compiling", "Learning"]
    assert "psvi" in done.stdout
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    caches = tmp_path / f"belated-{os.getuid()}"
    assert caches.stat().st_mode & 0o777 == 0o700
    assert list(caches.rglob("*.nbc"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{MAIN_JOB} --plot x.png", "x.png"),
        (f"{MAIN_JOB} --ray local", "the 'ray' extra is not installed"),
        ("run Pendulum-v1", "the 'deep' extra is not installed"),
        ("serve shop.db", "the 'serve' extra is not installed"),
        ("status postgresql:///shop", "the 'postgres' extra is not installed"),
    ],
    ids=["output", "ray", "deep", "serve", "postgres"],
)
def test_a_missing_extra_or_unwritable_output_is_named_in_one_line(belated, line, cause):
    done = belated(line)
    [error] = remarks(done)
    assert done.returncode == 2
    assert error.startswith("Error: ")
    assert cause in error
