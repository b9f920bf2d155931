import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import belated
from belated import BelatedError
from belated.cli import app
from belated.lab.study.experiment import read_experiment

STUDY = """\
problems = ["riverswim:horizon=5"]
agents = ["psvi", "lpsvi:steps=3", "random"]
delays = ["none", "poisson"]
length = 20
seeds = 2

[sweep.lpsvi]
temperature = [0.5, 2]
warm_start = [true, false]

[sweep]
poisson.mean = [5, 10]
"""


def read(folder, content):
    path = folder / "study.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_experiment(path)


def test_a_sweep_expands_its_own_specs_in_place(tmp_path):
    study = read(tmp_path, STUDY)
    assert study["delays"] == ["none", "poisson:mean=5", "poisson:mean=10"]
    assert study["agents"] == [
        "psvi",
        "lpsvi:steps=3,temperature=0.5,warm_start=true",
        "lpsvi:steps=3,temperature=0.5,warm_start=false",
        "lpsvi:steps=3,temperature=2,warm_start=true",
        "lpsvi:steps=3,temperature=2,warm_start=false",
        "random",
    ]


def test_a_file_gives_the_numbers_of_the_same_flags_and_flags_replace_its_values(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    line = ["run", str(tmp_path / "study.toml"), "--agent", "ucbvi", "--seeds", "3", "--json"]
    rows = json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)
    direct = belated.run("riverswim:horizon=5", "ucbvi", ["none", "poisson:5", "poisson:10"], 20, 3)
    assert [row["regrets"] for row in rows] == direct.summary()["regrets"].to_list()


def test_a_files_modules_and_data_are_found_beside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("paper").mkdir()
    Path("paper/lags.csv").write_text("delay\n4\n")
    Path("paper/corridor.py").write_text(
        "from gymnasium import Env, spaces\n"
        "class Corridor(Env):\n"
        "    observation_space = action_space = spaces.Discrete(2)\n"
        "    def __init__(self, pay): self.pay = pay\n"
        "    def reset(self, seed=None, options=None): return 0, {}\n"
        "    def step(self, action): return 0, self.pay, False, False, {}\n"
    )
    Path("paper/a.toml").write_text(
        'problems = "corridor:Corridor,horizon=3"\ndelays = "log:lags.csv"\nlength = 5\n'
        '[sweep."corridor:Corridor"]\npay = [1, 2]'
    )
    assert belated.run("paper/a.toml", out="out").summary()["final"].to_list() == [3, 6]
    assert (Path.cwd(), Path("out/manifest.json").exists()) == (tmp_path, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_encodings_and_line_endings_make_no_difference(encoding, ending, tmp_path):
    assert read(tmp_path, STUDY.replace("\n", ending).encode(encoding)) == read(tmp_path, STUDY)


HUGE = "[sweep.psvi]\n" + "".join(f"option{n} = {list(range(100))}\n" for n in range(4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STUDY.replace('"random"]', "random]"), "not valid TOML.*line 2"),
        (STUDY.replace("seeds", "Seed"), "unknown key 'Seed' on line 5; did you mean 'seeds'"),
        (STUDY.replace("seeds = 2", "seeds = 2.5"), "seeds cannot be 2.5; give a count"),
        (STUDY.replace("20", "true"), "length should be a number"),
        (STUDY.replace('"none"', "5"), "delays should be a list of specs"),
        (STUDY.replace("sweep.lpsvi", "sweep.lspvi"), "line 7 matches no spec; did you mean 'l"),
        (STUDY.replace("[0.5, 2]", "0.5"), "'temperature' on line 8 should be a list"),
        (STUDY.replace("temperature", "steps"), "sets steps, which is also swept"),
        (STUDY.replace("poisson.mean", "mean"), r"write \[sweep.psvi\]"),
        (STUDY + "length = 5", "move it above the sweeps"),
        (STUDY + HUGE, "600,000,030 runs, over the limit"),
        ("", "names no problem"),
        ("agents = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
        (b"\xff\x00\xfe", "not UTF-8"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_in_a_file_is_explained(text, message, tmp_path):
    with pytest.raises(BelatedError, match=message):
        read(tmp_path, text)


@given(st.integers(0, len(STUDY)), st.integers(0, 9), st.text('[]."=,\n a1{}', max_size=4))
def test_any_edit_is_read_or_explained(tmp_path_factory, place, cut, typed):
    try:
        study = read(tmp_path_factory.getbasetemp(), STUDY[:place] + typed + STUDY[place + cut :])
    except BelatedError as error:
        message = str(error)
        assert "study.toml" in message and "\n" not in message  # noqa: PT018
    else:
        assert study["problems"]
