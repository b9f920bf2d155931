import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from belated.cli import app
from belated.core.errors import BelatedError
from belated.live.api.requests import Decide, Reward, Settings
from belated.live.engine import Engine
from belated.live.rules.entries import DecisionEntry, RewardEntry


def belated(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_learner_needs_no_name_and_several_do():
    Path("log.csv").write_text("arm,days,won,tier\n[bold]a,1,1,x\nb,9,0,y\n,9,0,y\n")
    load = "import shop.db log.csv --action arm --duration days --event won --context tier"
    text = belated(f"{load} --window 7d --name first")
    assert "Left out 1: no action (row 4)." in text
    assert "'tier' as text" in text
    assert json.loads(belated("status shop.db --json"))["decisions"] == 2
    assert "[bold]a" in belated("status shop.db")
    assert belated("export shop.db out.csv") == "Wrote 2 decisions to out.csv\n"

    receipt = json.loads(belated(f"{load} --window 2d --name second --json"))
    assert (receipt["decisions"], receipt["skipped"]) == (2, {"no action": 1})
    both = json.loads(belated("status shop.db --json"))
    assert [one["name"] for one in both] == ["first", "second"]
    assert json.loads(belated("status shop.db --name second --json"))["window"] == 2 * 86_400
    with pytest.raises(BelatedError, match="'first', 'second'; choose one with --name"):
        belated("export shop.db out.csv")


def test_status_shows_the_lift_over_a_holdout():
    with Engine("shop.db", clock=lambda: 1e9, seed=0) as engine:
        engine.open("shop", Settings(window="1h", holdout=0.5))
        for decision in [
            engine.submit("shop", DecisionEntry.of(Decide(actions=["a", "b"]))) for _ in range(40)
        ]:
            engine.submit("shop", RewardEntry.of(decision.result().id, Reward(value=2)))
    text = belated("status shop.db")
    assert text.startswith("shop: window 1 hour, holdout 50%")
    assert "the learner earns 2.000, and the holdout 2.000" in text


@pytest.mark.parametrize("line", ["status none.db", "export none.db out.csv"])
def test_reading_commands_create_no_database(line):
    with pytest.raises(BelatedError, match=r"none\.db"):
        belated(line)
    assert not list(Path().iterdir())
