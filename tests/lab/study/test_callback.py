import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import get_ident

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import belated
from belated import BelatedError
from belated.core.stopwatch import Stopwatch

study = partial(belated.run, delays="poisson:3", length=30, seeds=range(7, 9), points=6)


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_callback_gets_every_point_of_the_curves(jobs):
    told = []
    problems = ["riverswim:horizon=6", "linear-bandit", "CartPole-v1"]
    results = study(problems, {"Floor": "random"}, jobs=jobs, callback=told.append)
    assert {point.pop("length") for point in told} == {30}
    assert_frame_equal(
        pl.DataFrame(told), results.curves(), check_row_order=False, check_dtypes=False
    )


def test_the_callback_is_told_during_a_run_and_its_error_ends_the_study(tmp_path):
    steps = []

    def stop(point):
        steps.append(point["step"])
        if point["seed"] == 8:
            raise OSError("the log is full")

    with pytest.raises(OSError, match="the log is full"):
        study("riverswim", out=tmp_path, callback=stop)
    assert steps[-2:] == [30, 5]
    with pytest.warns(UserWarning, match="1 run failed or is missing"):
        assert belated.Results.load(tmp_path).curves()["seed"].unique().to_list() == [7]


def test_the_callback_runs_on_the_callers_thread_and_may_exit():
    with ThreadPoolExecutor(2) as threads:
        for executor in (None, threads):
            with pytest.raises(SystemExit) as exited:
                study("riverswim", executor=executor, callback=lambda _: sys.exit(get_ident()))
            assert exited.value.code == get_ident()


def test_labels_name_the_rows_and_are_no_part_of_a_runs_key(tmp_path):
    plain, played = study("riverswim", ["psvi", "ucbvi"], out=tmp_path).summary(), []
    with pytest.warns(UserWarning, match="does not name"):
        study("riverswim", [{" Ours ": "psvi"}, "ucbvi"], out=tmp_path, callback=played.append)
    labelled = belated.Results.load(tmp_path).summary()
    assert (labelled["agent"].to_list(), played) == (["Ours", "ucbvi"], [])
    assert labelled["regrets"].equals(plain["regrets"])


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ([{"A": "psvi"}, {"A": "ucbvi"}], "two agents have the label 'A'"),
        ({"A": "psvi", "A ": "ucbvi"}, "two agents have the label 'A'"),
        (["psvi", {"psvi": "ucbvi"}], "two agents have the label 'psvi'"),
        ({"": "psvi"}, "a label is one line"),
        ({"a\nb": "psvi"}, "a label is one line"),
        ({1: "psvi"}, "a label is one line"),
    ],
)
def test_bad_labels_are_refused(agents, message):
    with pytest.raises(BelatedError, match=message):
        study("riverswim", agents)


def test_cpu_time_is_the_processs_unless_runs_share_it(monkeypatch):
    for name, pace in {"perf_counter": 1, "process_time": 100, "thread_time": 10}.items():
        monkeypatch.setattr(time, name, iter(range(0, 10**6, pace)).__next__)
    alone, first, second = Stopwatch(), Stopwatch(), Stopwatch()
    with alone.running():
        pass
    with first.running(), second.running():
        pass
    assert (alone.seconds, alone.cpu_seconds, second.cpu_seconds, first.cpu_seconds) == (
        1,
        100,
        10,
        30,
    )


def test_the_guides_example_writes_what_tensorboard_reads(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[3] / "docs/tutorials/compare-agents.md").read_text()
    [code] = [block for block in guide.split("```") if "import Writer" in block]
    monkeypatch.chdir(tmp_path)
    exec(code.removeprefix("python"), {})
    events = EventAccumulator("logs", {"tensors": 0}).Reload().Tensors("psvi/seed 1")
    curve = belated.run("riverswim", "psvi", "poisson:20", 200, [1]).curves()
    assert [event.step for event in events] == curve["step"].to_list()
    values = [make_ndarray(event.tensor_proto).item() for event in events]
    assert values == pytest.approx(curve["value"].to_list())
