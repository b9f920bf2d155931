"""`belated reproduce`, with each experiment cut to a small size."""

import json
import math
from functools import partial

import polars as pl
import pytest
from typer.testing import CliRunner

import belated
from belated.cli import app
from belated.lab.reproduce import convergence, delay_cost, ducrl2, registry, returns, tuning
from belated.lab.reproduce.agents import LPSVI, PSVI, UCBVI
from belated.lab.runs.job import Job

SMALL = {
    "returns": partial(returns.run, seeds=2, length=300),
    "convergence": partial(convergence.run, seeds=2, lengths={250: [*convergence.PAPER]}),
    "delay-cost": partial(delay_cost.run, seeds=2, lengths=(10, 50)),
    "ducrl2": partial(ducrl2.run, seeds=2, lengths=(100, 1000, 10_000)),
    "tuning": partial(tuning.run, seeds=range(100, 101), length=150, grids={PSVI: {"nu": [99, 1]}}),
}


def reproduce(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "EXPERIMENTS", SMALL)
        line = ["reproduce", "--jobs", "1", *map(str, arguments)]
        return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_every_experiment_prints_its_numbers_and_writes_its_files(tmp_path):
    out = tmp_path / "new" / "folder"
    records = json.loads(reproduce("--json", "--out", out))
    assert {tuple(one) for one in records} == {("name", "row", "column", "ours", "paper")}
    assert list(dict.fromkeys(one["name"] for one in records)) == list(registry.EXPERIMENTS)
    assert all(math.isfinite(one["ours"]) for one in records)
    cells = {(one["name"], one["row"], one["column"]): one for one in records}
    assert len(cells) == len(records)

    # No Pareto delay is under 500, so 300 episodes teach nothing. Poisson delays leave time.
    assert cells["returns", LPSVI.name, "Pareto (shape 1, scale 500)"]["ours"] < 5
    poisson = cells["returns", PSVI.name, "Poisson (mean 50)"]
    assert (poisson["ours"], poisson["paper"]) == (pytest.approx(11.96, abs=0.05), 11.48)
    assert cells["convergence", PSVI.name, "|S||A| = 20"]["ours"] < 200
    assert cells["convergence", UCBVI.name, "|S||A| = 200"]["ours"] == 250 - 50 + 2
    assert cells["convergence", f"{UCBVI.name}, seeds not converged", "|S||A| = 200"]["ours"] == 2
    pair = belated.run("synthetic", PSVI.spec, ["none", "poisson:25"], 50, 2).summary()["regret"]
    extra = cells["delay-cost", f"{PSVI.name}, synthetic, 50 episodes", "E[τ] = 25"]
    assert extra["ours"] == pytest.approx(pair[1] - pair[0])
    late = cells["ducrl2", "DUCRL2, T = 10,000", "d = 101"]
    assert late["paper"] > 2 * 101 * 40**3 * math.log2(2000) ** 2 > 10_000 > late["ours"]

    saved = [pl.read_csv(out / f"{name}.csv").drop("interval").to_dicts() for name in SMALL]
    assert [row for rows in saved for row in rows] == records
    stems = ["returns-figure-1", "returns-figure-2", "convergence", "delay-cost", "ducrl2"]
    for stem in stems:
        assert (out / f"{stem}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / f"{stem}.pdf").read_bytes().startswith(b"%PDF")


def test_a_run_too_short_to_learn_is_said_to_miss_the_paper():
    said = str(returns.run(1, seeds=2, length=10))
    assert "[11.53]" in said
    assert "reach the paper's returns: does not hold, 0 of 6" in said


def test_tuning_says_whether_the_setting_in_use_is_the_best():
    assert "best setting: holds in 1 of 1" in reproduce("tuning")
    assert "does not hold" in str(tuning.run(1, range(100, 101), 5, {PSVI: {"nu": [3]}}))


def test_a_name_runs_that_experiment_alone():
    said = reproduce("ducrl2")
    assert "Mondal" in said
    assert "Kuang" not in said


@pytest.mark.filterwarnings("ignore")
def test_a_seed_that_fails_is_not_left_out_of_a_mean(monkeypatch):
    play = Job.run
    monkeypatch.setattr(Job, "run", lambda job, *rest: 1 / 0 if job.seed else play(job, *rest))
    with pytest.raises(belated.BelatedError, match=r"seed 1 of ducrl2.* failed"):
        reproduce("ducrl2")


def test_a_misspelt_experiment_gets_a_suggestion():
    with pytest.raises(belated.BelatedError, match="did you mean 'delay-cost'"):
        reproduce("delay_cost")


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_a_bad_folder_is_refused_before_any_run(tmp_path, monkeypatch, out):
    (tmp_path / "file").write_text("kept")
    monkeypatch.setitem(SMALL, "returns", lambda jobs: pytest.fail("it ran"))
    with pytest.raises(belated.BelatedError, match="cannot write to the folder"):
        reproduce("--out", tmp_path / out)
    assert (tmp_path / "file").read_text() == "kept"
