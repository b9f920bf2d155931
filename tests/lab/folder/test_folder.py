"""Result folders: what is kept, what is reused, and what is refused."""

import errno
import functools
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import belated
from belated import BelatedError, Results
from belated.lab.runs.job import Job

MINE = """
import os, pathlib, time
import ways

class Mine:
    def __init__(self, features, horizon, seed, log=None):
        self.seed = seed
        if log:
            with open(log, "a") as file:
                print(seed, file=file)
    def learn(self, episode): ...
    def plan(self):
        if self.seed == 2 and os.environ.get("STALL"):
            pathlib.Path("stalled").touch()
            time.sleep(600)
        return lambda step, state, rng: ways.WAY
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine.py").write_text(MINE)
    Path("ways.py").write_text("WAY = 0")
    yield
    forget_modules()


def forget_modules():
    for name in ("mine", "ways"):
        sys.modules.pop(name, None)


@pytest.fixture
def played(monkeypatch):
    """The agent and seed of each run that is played."""
    runs, play = [], Job.run

    def noting(job, *arguments):
        runs.append((job.agent, job.seed))
        return play(job, *arguments)

    monkeypatch.setattr(Job, "run", noting)
    return runs


study = functools.partial(belated.run, length=30, seeds=2, out="out")


def numbers(results):
    return results.summary().drop("seconds", "cpu_seconds").to_dicts()


def test_every_kind_of_run_is_read_back_as_it_was_returned():
    problems = ["riverswim", "linear-bandit", "garnet", "Blackjack-v1:horizon=3"]
    results = study(problems, delays=["poisson:5,lost=0.5", "none:lost=1"])
    loaded = Results.load("out")
    assert_frame_equal(loaded.summary(), results.summary(), check_exact=True)
    assert_frame_equal(loaded.curves(), results.curves(), check_exact=True)
    assert_frame_equal(pl.read_parquet("out/summary.parquet"), results.summary())
    assert_frame_equal(pl.read_parquet("out/curves.parquet"), results.curves())
    np.testing.assert_array_equal(loaded._cells[1].traces[0].delays, np.full(30, np.inf))


def test_the_manifest_has_every_resolved_option_and_the_versions():
    study("riverswim:4", "psvi:nu=2", "poisson:5")
    manifest = json.loads(Path("out/manifest.json").read_text())
    [cell] = manifest["cells"]
    problem, agent, delay = (cell["resolved"][kind]["options"] for kind in cell["resolved"])
    assert (manifest["version"], manifest["libraries"]["numpy"]) == (1, np.__version__)
    assert (problem, delay) == ({"states": 4, "horizon": 20}, {"mean": 5, "lost": 0})
    assert (agent["nu"], agent["replan"], agent["samples"]) == (2, 1, 2)
    assert cell["seeds"] == [0, 1]


def test_an_added_agent_or_seed_is_all_that_is_played(played):
    study("riverswim", ["psvi"])
    played.clear()
    grown = study("riverswim", ["ucbvi", "psvi"], seeds=3)
    assert played == [("ucbvi", 0), ("ucbvi", 1), ("ucbvi", 2), ("psvi", 2)]
    assert numbers(grown) == numbers(study("riverswim", ["ucbvi", "psvi"], seeds=3, out=None))


def test_another_spelling_of_a_study_reuses_it(played):
    study("riverswim", "psvi", "poisson:5")
    with pytest.warns(UserWarning, match="kept for reuse"):
        study("riverswim:states=6", "psvi:replan=1", "poisson:mean=5.0")
    assert len(played) == 2


@pytest.mark.filterwarnings("ignore:.*kept for reuse")
@pytest.mark.parametrize(
    "change", [{"length": 31}, {"agents": "psvi:nu=2"}, {"delays": "constant:1"}, {"points": 7}]
)
def test_a_changed_study_is_played_again(played, change):
    study("riverswim")
    study("riverswim", **change)
    assert len(played) == 4


def test_another_version_plays_again(played, monkeypatch):
    study("riverswim")
    monkeypatch.setattr(belated, "__version__", "99")
    assert len(Results.load("out").summary()) == 1
    with pytest.warns(UserWarning, match="written by Belated 0.*played again") as caught:
        study("riverswim")
    assert (len(played), caught[0].filename) == (4, __file__)


def test_a_runs_file_is_strict_json_beside_three_columns():
    study("riverswim", delays="constant:3,lost=0.5", seeds=1)
    [file] = Path("out/runs").iterdir()
    run = json.loads(pl.read_parquet_metadata(file)["run"], parse_constant=pytest.fail)
    assert " ".join(run) == "seed seconds cpu_seconds realised_regret delays mean_delay warnings"
    assert set(run["delays"]) == {3, None}
    assert pl.read_parquet(file).columns == ["step", "value_sum", "best_sum"]


def test_an_edit_to_a_module_that_the_agent_imports_plays_it_again(played):
    left = study("riverswim", ["mine:Mine", "psvi"]).summary()["final"][0]
    Path("ways.py").write_text("WAY = 1")
    forget_modules()
    played.clear()
    assert study("riverswim", ["mine:Mine", "psvi"]).summary()["final"][0] > 10 * left
    assert played == [("mine:Mine", 0), ("mine:Mine", 1)]


@pytest.mark.parametrize(
    ("file", "text"), [("mine.py", MINE.replace("ways.WAY", "1")), ("ways.py", "WAY = 1")]
)
def test_a_module_imported_before_an_edit_does_not_stand_in_for_the_edited_one(file, text):
    study("riverswim", "mine:Mine")
    Path(file).write_text(text)
    stale = numbers(study("riverswim", "mine:Mine"))
    forget_modules()
    assert numbers(study("riverswim", "mine:Mine"))[0]["final"] > 10 * stale[0]["final"]


def test_edited_data_files_are_played_again(played):
    def write(reward, delay):
        np.savez("mdp.npz", transitions=[[[1.0]]], rewards=[[reward]], horizon=1)
        Path("lags.csv").write_text(f"delay\n{delay}\n")
        return study("mdp.npz", delays="log:lags.csv")

    assert [numbers(write(reward, 3))[0]["final"] for reward in (0.5, 0.25)] == [0.5, 0.25]
    assert write(0.25, 4)._cells[0].traces[0].mean_delay == 4
    assert len(played) == 6


def test_a_log_that_the_runs_write_is_not_one_of_their_inputs(played):
    for _ in range(3):
        study("riverswim", "mine:Mine,log=calls.txt")
    assert len(played) == 2


def test_one_specs_output_is_anothers_input(played):
    study("riverswim", "mine:Mine,log=calls.txt")
    with pytest.warns(UserWarning, match="kept for reuse"), pytest.warns(match="changed during"):
        study("riverswim", "mine:Mine,log=./calls.txt")


def test_a_folder_that_a_spec_names_counts_with_all_it_holds(played):
    Path("mine.py").write_text(MINE.replace("log=None", "log=None, data=None"))
    Path("prior").mkdir()
    for text in ("a", "a", "b"):
        Path("prior/part.txt").write_text(text)
        study("riverswim", "mine:Mine,data=prior", seeds=1)
    assert len(played) == 2


def test_an_id_counts_with_its_registration(monkeypatch):
    def optimum(slippery):
        lake = replace(gymnasium.spec("FrozenLake-v1"), kwargs={"is_slippery": slippery})
        monkeypatch.setitem(gymnasium.registry, "FrozenLake-v1", lake)
        return numbers(study("FrozenLake-v1"))[0]["optimum"]

    assert (round(optimum(True), 2), optimum(False)) == (0.74, 1)


def test_a_function_is_known_by_its_code_and_by_what_it_closes_over(played):
    def late_by(moments):
        return lambda index, feedback, rng: moments

    for delay in (late_by(1), late_by(1), late_by(2), lambda index, feedback, rng: 2):
        study("riverswim", delays=delay, seeds=1)
    assert len(played) == 3


def test_after_a_kill_only_what_is_missing_is_played(played):
    line = [sys.executable, "-m", "belated", "run", "riverswim", "--agent", "mine:Mine"]
    line += ["--length", "30", "--seeds", "4", "--out", "out"]
    with subprocess.Popen(line, env=os.environ | {"STALL": "1"}) as process:
        try:
            while not Path("stalled").exists() and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(BelatedError, match="another run is writing to"):
                study("riverswim")
        finally:
            process.kill()
    with pytest.warns(UserWarning, match="2 runs failed or are missing"):
        assert Results.load("out").summary()["seeds"].to_list() == [2]
    resumed = study("riverswim", "mine:Mine", seeds=4)
    assert played == [("mine:Mine", 2), ("mine:Mine", 3)]
    assert numbers(resumed) == numbers(study("riverswim", "mine:Mine", seeds=4, out=None))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_full_disk_stops_the_study_and_keeps_what_was_saved(jobs, played, monkeypatch):
    def fsync(_):
        if len(list(Path("out/runs").glob("*.parquet"))) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(BelatedError, match="No space left"):
            study("riverswim", seeds=5, jobs=jobs)
    assert len(list(Path("out/runs").iterdir())) == 2
    played.clear()
    study("riverswim", seeds=5)
    assert len(played) == 3


def test_a_stopped_study_leaves_no_table_of_the_one_before(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    study("riverswim")
    monkeypatch.setattr(Job, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        study("riverswim", seeds=3)
    assert not list(Path("out").glob("*.parquet"))


@pytest.mark.parametrize("progress", [True, False])
def test_a_study_says_how_many_runs_it_saved_and_reuses(progress, capsys):
    def interrupt(point):
        if point["seed"] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study("riverswim", seeds=3, callback=interrupt, progress=progress)
    study("riverswim", seeds=3, progress=progress)
    folder = repr(str(Path("out").absolute()))
    said = [line for line in capsys.readouterr().err.splitlines() if "Compiling" not in line]
    assert said == progress * [
        f"Stopped with 2 of 3 runs saved in {folder}. The same command resumes the study.",
        f"Reusing 2 of 3 runs from {folder}.",
    ]


@pytest.mark.parametrize("damage", ["cut", "empty", "swapped"])
def test_a_damaged_run_is_played_again(damage, played):
    before = numbers(study("riverswim"))
    one, other = Path("out/runs").iterdir()
    one.write_bytes(
        {"cut": one.read_bytes()[:-9], "empty": b"", "swapped": other.read_bytes()}[damage]
    )
    assert numbers(study("riverswim")) == before
    assert len(played) == 3


def test_a_lost_manifest_loses_no_run_and_a_folder_can_be_moved(played):
    study("riverswim")
    shutil.move("out", "moved")
    Path("moved/manifest.json").unlink()
    study("riverswim", out="moved")
    assert len(played) == 2


def test_a_long_run_stays_small():
    study("garnet", "ucrl2", length=2_000_000, seeds=1)
    assert sum(file.stat().st_size for file in Path("out/runs").iterdir()) < 10_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.tex", "", "holds something else, such as 'thesis.tex'"),
        ("manifest.json", '{"name": "an app"}', "not Belated's"),
        ("manifest.json", "{", "damaged"),
        ("manifest.json", '{"format": "belated-results", "version": 1}', "damaged"),
        ("manifest.json", '{"format": "belated-results", "version": 2}', "upgrade Belated"),
    ],
)
def test_a_folder_of_something_else_is_refused_and_left_alone(name, content, message):
    Path("out").mkdir()
    Path("out", name).write_text(content)
    with pytest.raises(BelatedError, match=message):
        study("riverswim")
    with pytest.raises(BelatedError, match=message if name == "manifest.json" else "no manifest"):
        Results.load("out")
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [(name, content)]


def test_a_file_is_not_a_folder_and_a_bad_spec_makes_none():
    with pytest.raises(BelatedError, match="Not a directory"):
        study("riverswim", out="mine.py")
    with pytest.raises(BelatedError, match="unknown agent"):
        study("riverswim", "pvsi")
    assert not Path("out").exists()
