import json
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import polars as pl
import pytest

from belated.core.errors import BelatedError
from belated.live.api.requests import Decide, Reward, Settings
from belated.live.engine import Engine
from belated.live.errors import UnavailableError
from belated.live.rules.entries import DecisionEntry, RewardEntry
from belated.live.store.log import EventLog
from belated.live.transfer import export as exporting
from belated.live.transfer.export import export

START = 1_700_000_000.0


@pytest.fixture
def engine(sqlite):
    with Engine(sqlite, clock=lambda: START, seed=0) as opened:
        opened.open("shop", Settings(window=60))
        yield opened


def test_each_decision_has_its_probability_and_its_corrected_total(database, tmp_path):
    now = [START]
    with Engine(database, clock=lambda: now[0], seed=0) as engine:
        engine.open("shop", Settings(window=60))
        first = engine.submit(
            "shop", DecisionEntry.of(Decide(actions=["a", "b"], context={"n": 2}))
        ).result()
        now[0] += 10
        for reward in ({"value": 5}, {"value": 2, "key": "tip"}, {"value": 1, "replace": True}):
            engine.submit("shop", RewardEntry.of(first.id, Reward(**reward))).result()
        now[0] += 90
        engine.submit("shop", RewardEntry.of(first.id, Reward(value=9, key="slow"))).result()
        engine.submit("shop", DecisionEntry.of(Decide(actions=["c"], subject="ann"))).result()
        assert export(engine.database, "shop", tmp_path / "all.parquet", now=now[0]) == 2
    old, new = pl.read_parquet(tmp_path / "all.parquet").to_dicts()
    assert (old["id"], old["action"], old["probability"]) == astuple(first)
    assert (old["at"].timestamp(), json.loads(old["context"])) == (START, {"n": 2})
    assert [old[key] for key in ("reward", "rewards", "late_reward", "pending")] == [3, 2, 9, False]
    assert [new[key] for key in ("reward", "context", "subject", "pending")] == [
        0,
        "{}",
        "ann",
        True,
    ]
    assert pl.read_parquet_metadata(tmp_path / "all.parquet")["belated.export"] == "1"


def test_parts_join_in_order_and_csv_keeps_text_as_text(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_PART", 2)
    names = [*"abcdefghijklmnopqrstuv", "=1+1", 'say "é",\nthen']
    for name in names:
        engine.submit("shop", DecisionEntry.of(Decide(actions=[name]))).result()
    for file in ("[all].parquet", "all.CSV"):
        assert export(engine.database, "shop", tmp_path / file) == len(names)
    assert pl.read_parquet(tmp_path / "[all].parquet", glob=False)["action"].to_list() == names
    table = pl.read_csv(tmp_path / "all.CSV")
    assert table["action"].to_list() == [*names[:-2], "'=1+1", names[-1]]
    assert table["at"][0] == "2023-11-14T22:13:20.000000Z"
    assert (tmp_path / "all.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,at,")
    assert not list(tmp_path.glob(".belated*"))


@pytest.mark.parametrize(("file", "read"), [("a.csv", pl.read_csv), ("a.parquet", pl.read_parquet)])
def test_an_empty_learner_gives_the_columns(engine, tmp_path, file, read):
    assert export(engine.database, "shop", tmp_path / file) == 0
    table = read(tmp_path / file)
    assert table.is_empty()
    assert table.columns[:6] == ["id", "at", "action", "probability", "reward", "context"]


def test_a_failure_part_way_leaves_the_old_file(engine, tmp_path, monkeypatch):
    def pages(_):
        yield []
        raise UnavailableError("gone")

    monkeypatch.setattr(EventLog, "pages", pages)
    (tmp_path / "a.parquet").write_text("old")
    with pytest.raises(UnavailableError):
        export(engine.database, "shop", tmp_path / "a.parquet")
    assert (tmp_path / "a.parquet").read_text() == "old"
    assert not list(tmp_path.glob(".belated*"))


@pytest.mark.parametrize(
    ("file", "message"),
    [("link.csv", "is a database"), ("a.json", "end its name in"), ("no/a.csv", "cannot write")],
)
def test_a_bad_target_is_refused_and_the_database_is_kept(engine, sqlite, tmp_path, file, message):
    (tmp_path / "link.csv").symlink_to(sqlite)
    with pytest.raises(BelatedError, match=message):
        export(engine.database, "shop", tmp_path / file)
    assert Path(sqlite).read_bytes().startswith(b"SQLite")


def test_a_decision_is_pending_for_as_long_as_a_reward_would_count(engine, tmp_path):
    engine.submit("shop", DecisionEntry.of(Decide(actions=["a"]))).result()
    for age, pending in ((60, True), (60.001, False)):
        export(engine.database, "shop", tmp_path / "all.parquet", now=START + age)
        assert pl.read_parquet(tmp_path / "all.parquet")["pending"].to_list() == [pending]


EXPORT = """
import os, resource, signal, sys
from belated import BelatedError, Learner
from belated.live.transfer import export

def parts(*arguments):
    yield from whole(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)

with Learner(sys.argv[1], "shop", clock=lambda: 0) as learner:
    if sys.argv[3] == "killed":
        whole, export._parts = export._parts, parts
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    try:
        learner.export(sys.argv[2])
    except BelatedError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name")
@pytest.mark.parametrize("file", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("fate", ["killed", "full disk"])
def test_an_export_that_cannot_end_leaves_nothing_behind(engine, sqlite, tmp_path, file, fate):
    engine.decide_many("shop", ["a"], [{}] * 3000, None, None, None)
    (folder := tmp_path / "out").mkdir()
    command = [sys.executable, "-c", EXPORT, sqlite, folder / file, fate]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-9 if fate == "killed" else 0, "")
    assert ("cannot write" in done.stdout, list(folder.iterdir())) == (fate != "killed", [])
