"""Stored data keeps opening. `samples.py` wrote these files, and says what is in them."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import belated
from belated.cli import app
from belated.core import archive
from belated.lab.settings import SETTINGS
from tests.live.conftest import cluster, postgresql  # noqa: F401
from tests.promises import samples

FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"format_{version}") for version in (1, 2))


def agents(setting=""):
    paths = sorted(FORMAT_1.parent.glob(f"format_*/agents/{setting}*.npz"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parts[-3]}-{path.stem}")


def load(path):
    return belated.load(path, features=samples.FUNCTION)


def assert_learned(agent, right):
    assert 0.3 < np.mean(right) < 0.7 if agent.name == "random" else np.mean(right) > 0.8


def test_each_kind_of_agent_has_a_sample():
    kinds = {archive.load(path)[0] for path in FORMAT_1.parent.glob("format_*/agents/*.npz")}
    assert kinds == {f"{one.name}/{name}" for one in SETTINGS.values() for name in one.agents}


@agents()
def test_a_saved_agent_loses_nothing_in_loading(path, tmp_path):
    load(path).save(tmp_path / "again.npz")
    again, saved = archive.load(tmp_path / "again.npz"), archive.load(path)
    if FORMAT_1 in path.parents:  # format 2 adds these
        again[1]["options"].pop("radius_scale", None)
        for added in ("scales", "arrivals"):
            again[1]["learned"].pop(added, None)
    np.testing.assert_equal(again, saved)


@agents("episodic")
def test_a_saved_episodic_agent_still_copies_the_state(path):
    agent, env, right = load(path), samples.Copying(), []
    for seed in range(100):
        agent.learn(episode := belated.rollout(env, agent.plan(), seed))
        right.extend(episode.rewards)
    assert agent.horizon == 2
    assert agent.options.get("samples") == (3 if "-on-" in path.stem else None)
    assert_learned(agent, right[:60])


@agents("bandit")
def test_a_saved_bandit_awaits_its_last_choice_and_knows_the_best_arm(path):
    agent = load(path)
    assert agent.learn(samples.ROUNDS, 1.0) == "counted"
    assert agent.learn(0, 0.0) == ("late" if agent.window else "counted")
    choices = [agent.choose(np.eye(2)) for _ in range(20)]
    assert choices[0].id == samples.ROUNDS + 1
    assert_learned(agent, [choice.arm for choice in choices])


@agents("continuing")
def test_a_saved_continuing_agent_awaits_its_outcome_and_copies_the_state(path):
    agent, right = load(path), []
    agent.observe([0.0, 0.0], 0)
    for state in [0, 1] * 30:
        right.append(agent.act(state) == state)
        agent.observe(right[-1] * np.eye(2)[state], 1 - state)
    assert_learned(agent, right)


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_a_checkpoint_resumes(folder, tmp_path):
    path = shutil.copy(folder / "checkpoint.npz", tmp_path)
    before = archive.load(path)[1]["training"]["returns"]
    training = belated.train(samples.Copying, samples.trainee(), 50, workers=1, checkpoint=path)
    assert (len(before), len(training.returns), training.lost) == (40, 50, 0)
    np.testing.assert_array_equal(training.returns[:40], before)
    assert training.agent.plan().id == 50


def test_a_result_folder_gives_the_frames_that_it_was_written_with(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "results", tmp_path / "results")
    results = belated.Results.load(folder)
    for name, frame in {"summary": results.summary(), "curves": results.curves()}.items():
        written = pl.read_parquet(folder / f"{name}.parquet")
        assert_frame_equal(frame.select(written.columns), written)
    assert results.summary()["agent"].to_list() == ["psvi", "pslb", "dpsrl"]
    assert results.summary()["optimum"][0] == pytest.approx(6.189, abs=0.001)
    assert "riverswim" in results.report(tmp_path / "report.html").read_text()


def test_a_result_folder_keeps_its_cpu_times_and_its_record_of_tuning(tmp_path):
    folder = shutil.copytree(FORMAT_2 / "tuned", tmp_path / "tuned")
    results = belated.Results.load(folder)
    written = pl.read_parquet(folder / "summary.parquet")
    assert_frame_equal(results.summary().select(written.columns), written)
    assert written["cpu_seconds"][0] > 0
    assert "Tuned was tuned over nu" in repr(results)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_of_totals_gives_a_new_learner_the_same_totals(suffix, tmp_path):
    database, export = str(tmp_path / "new.db"), FORMAT_2 / "exports" / f"ads.{suffix}"
    flags = [
        "--name",
        "ads",
        "--action",
        "action",
        "--window",
        "7d",
        "--period",
        "1d",
        "--timezone",
        "Europe/Vienna",
    ]
    result = CliRunner().invoke(app, ["import", database, str(export), *flags])
    assert result.exit_code == 0, result.output
    with belated.Learner(database, "ads") as ads:
        ads.export(tmp_path / "again.parquet")
    again = pl.read_parquet(tmp_path / "again.parquet")
    assert_frame_equal(again, pl.read_parquet(export.with_suffix(".parquet")))
    assert again["total"].sum() == 200 + 202 + 204 + 193


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_of_decisions_is_judged_with_its_rewards(suffix):
    path = FORMAT_2 / "exports" / f"offers.{suffix}"
    report = belated.evaluate(path, action="action", value="reward")
    logged = report.summary().row(by_predicate=pl.col("policy") == "logged", named=True)
    assert logged["value"] == pytest.approx((19 * 5 + 7.5) / 41)


@pytest.fixture
def version():
    return 1


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path, version):
    folder = FORMAT_1.with_name(f"format_{version}")
    if request.param == "sqlite":
        return shutil.copy(folder / "learners.db", tmp_path)
    psql = request.getfixturevalue("cluster").programs / "psql"
    url, dump = request.getfixturevalue("postgresql"), folder / "learners.sql"
    subprocess.run([psql, "--quiet", "--set=ON_ERROR_STOP=1", "--file", dump, url], check=True)
    return url


@pytest.mark.parametrize("version", [2])
def test_a_database_holds_the_counts_of_its_retired_decisions(database):
    with belated.Learner(database, "mail", clock=lambda: samples.START + 43 * samples.HOUR) as mail:
        status = mail.status()
    made = {one["action"]: one["decisions"] for one in status["actions"]}
    assert [status[key] for key in ("decisions", "retired", "retention")] == [101, 100, 7200]
    assert made["long"] - status["rewards"] in (0, 1)
    assert [status["lift"][arm] for arm in ("holdout", "learner")] == [0, pytest.approx(1, abs=0.5)]


@pytest.mark.parametrize("version", [2])
def test_a_database_holds_its_totals_and_held_actions(database):
    now = samples.START + (43 + 4 * 24) * samples.HOUR
    with belated.Learner(database, "ads", clock=lambda: now) as ads:
        status = ads.status()
        assert ads.decide(["radio", "podcast"], state="east").action == ads.lookup("held")["action"]
        assert ads.total(103.0, at=now - 48 * samples.HOUR, state="east") == "duplicate"
    assert [status[key] for key in ("timezone", "decisions", "totals")] == ["Europe/Vienna", 9, 8]
    assert [one["total"] for one in status["fit"]][:4] == [200, 202, 204, 193]


@pytest.mark.parametrize("version", [1, 2])
def test_a_database_holds_its_events_and_goes_on(database, tmp_path):
    def opened(name):
        return belated.Learner(database, name, clock=lambda: samples.START + 41 * samples.HOUR)

    with opened("offers") as shop:
        status = shop.status()
        shop.export(tmp_path / "offers.parquet")
        assert shop.reward("d38", 5.0, key="order") == "duplicate"
        assert shop.reward("open", 1.0) == "counted"
        assert shop.decide(["coupon", "reminder"], id="awaited").id == "awaited"
        assert (shop.status()["early"], shop.status()["decisions"]) == (0, 42)
    settings = {"window": 86_400, "holdout": 0.1, "half_life": 30 * 86_400, "horizon": None}
    counts = {"decisions": 41, "rewards": 20, "duplicates": 1, "early": 1, "late": 1}
    assert {key: status[key] for key in settings | counts} == settings | counts
    estimates = {one["action"]: one["estimate"] for one in status["actions"]}
    assert estimates["coupon"] > estimates["reminder"] + 2

    rows = {row["id"]: row for row in pl.read_parquet(tmp_path / "offers.parquet").to_dicts()}
    assert list(rows) == [*(f"d{number}" for number in range(40)), "open"]
    assert [rows[id]["reward"] for id in ("d0", "d1", "d38")] == [5.0, 0.0, 7.5]
    assert (rows["d1"]["late_reward"], rows["open"]["subject"]) == (100.0, "kept")
    assert json.loads(rows["d3"]["context"]) == {
        "country": "Österreich",
        "visits": 3,
        "member": True,
    }

    with opened("course") as course:
        assert [course.status()[key] for key in ("horizon", "decisions", "rewards")] == [2, 2, 1]
        with pytest.raises(belated.BelatedError, match="finished"):
            course.decide(["short", "long"], journey="j")
