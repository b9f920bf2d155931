"""Many decisions or rewards in one call."""

import json
import uuid
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated import BelatedError, Decision, Learner
from belated.live.api import contexts
from belated.live.errors import ConflictError, UnavailableError
from belated.live.writing import bulk
from belated.live.writing.writer import Writer
from tests.live.worlds import HOUR, Clock, exported

AB = ["a", "b"]
ROWS = [
    {"town": "Łódź", "visits": 3},
    {"town": None, "visits": 0.5},
    {"town": "Ulm", "visits": None},
]


@pytest.fixture
def learner(database, clock):
    with Learner(database, window="1h", clock=clock, seed=0) as opened:
        yield opened


@pytest.mark.parametrize(
    "frame", [list, pl.DataFrame, pd.DataFrame, lambda rows: pd.DataFrame(rows).convert_dtypes()]
)
def test_each_kind_of_frame_stores_what_single_calls_would(sqlite, frame):
    people = frame([{"id": "x", "who": "ann"}, {"id": "y", "who": None}, {"id": "z", "who": "bo"}])
    ids, subjects = (
        [row[key] for row in people] if frame is list else people[key] for key in ("id", "who")
    )
    with Learner(sqlite, window="1h") as learner:
        made = learner.decide_many(AB, frame(ROWS), ids=ids, subjects=subjects, default="b")
        assert made.schema == {"id": pl.String, "action": pl.String, "probability": pl.Float64}
        for context, answer, subject in zip(ROWS, made.rows(), ["ann", None, "bo"], strict=True):
            again = learner.decide(AB, context, id=answer[0], subject=subject, default="b")
            assert again == Decision(*answer)
        at = datetime.now(UTC)
        rewards = [
            {"id": "x", "value": 2, "key": None, "at": None, "replace": None},
            {"id": "x", "value": 3, "key": "tip", "at": at, "replace": False},
            {"id": "x", "value": 1, "key": None, "at": None, "replace": True},
            {"id": "x", "value": 3, "key": "tip", "at": None, "replace": None},
            {"id": "w", "value": 1, "key": None, "at": None, "replace": None},
        ]
        assert learner.reward_many(frame(rewards)) == ["counted"] * 3 + ["duplicate", "early"]
        table = exported(learner)
    assert table.select("id", "reward").rows() == [("x", 4), ("y", 0), ("z", 0)]
    assert [*map(json.loads, table["context"])][1:] == [{"visits": 0.5}, {"town": "Ulm"}]


def test_a_mailing_uses_all_that_has_been_learned_and_its_probabilities_are_exact(database):
    with Learner(database, window="1h", holdout=0.2, seed=0) as learner:
        contexts = pl.DataFrame({"likes": AB * 1500})
        first = learner.decide_many(AB, contexts)
        assert {uuid.UUID(id).version for id in first["id"]} == {4}
        assert first["id"].n_unique() == 3000
        right = first.filter(first["action"] == contexts["likes"])
        learner.reward_many(right.select("id", value=1))
        second = learner.decide_many(AB, contexts)
    right = second["action"] == contexts["likes"]
    assert second.filter(right)["probability"].to_numpy() == pytest.approx(0.896, abs=0.001)
    assert right.mean() == pytest.approx(0.896, abs=0.02)


def test_a_retry_finishes_a_call_that_was_cut_short(learner, monkeypatch):
    def only_once(*arguments):
        monkeypatch.setattr(Writer, "submit_chunk", failing)
        return submit(*arguments)

    def failing(*_):
        raise UnavailableError("cut short")

    ids, submit = [f"d{row}" for row in range(500)], Writer.submit_chunk
    contexts = [{"row": row} for row in range(500)]
    monkeypatch.setattr(Writer, "submit_chunk", only_once)
    with pytest.raises(UnavailableError):
        learner.decide_many(AB, contexts, ids=ids)
    monkeypatch.undo()
    stored = exported(learner).select("id", "action", "probability")
    whole = learner.decide_many(AB, contexts, ids=ids)
    assert (len(stored), whole.head(100).rows()) == (100, stored.rows())
    assert learner.decide_many(AB, contexts[::-1], ids=ids[::-1]).reverse().equals(whole)
    assert learner.status()["decisions"] == 500


def test_others_get_their_turn_between_chunks(learner, monkeypatch):
    def with_another(*arguments):
        learner.decide(AB)
        return submit(*arguments)

    submit = Writer.submit_chunk
    monkeypatch.setattr(Writer, "submit_chunk", with_another)
    learner.decide_many(AB, [{}] * 300, ids=[f"mail-{row}" for row in range(300)])
    assert exported(learner)["id"].str.starts_with("mail").rle_id().max() >= 3


def test_a_row_that_contradicts_the_log_is_named_and_nothing_is_stored(learner, monkeypatch):
    monkeypatch.setattr(bulk, "_PAGE", 7)
    monkeypatch.setattr("belated.live.api.frames._PAGE", 7)
    learner.reward(learner.decide(AB, id="d499").id, 1)
    ids = [f"d{row}" for row in range(500)]
    with pytest.raises(ConflictError, match="row 499: the id 'd499' was used for another request"):
        learner.decide_many(AB, [{"x": 1}] * 500, ids=ids)
    with pytest.raises(ConflictError, match="row 499: 'd499' has a reward of 1 already"):
        learner.reward_many([{"id": id, "value": 2} for id in ids])
    with pytest.raises(ConflictError, match="row 500: 'd0' has a reward of 1 already"):
        learner.reward_many([*({"id": id, "value": 1} for id in ids), {"id": "d0", "value": 2}])
    assert [learner.status()[key] for key in ("decisions", "rewards", "early")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda one: one.decide_many(AB, [{}, {"x": np.inf}]), "row 1: context entry 'x' should"),
        (lambda one: one.decide_many(AB, [{}, "x"]), "row 1: context should be an object"),
        (lambda one: one.decide_many(AB, [{}, {"x": "\0"}]), "row 1: .* NUL"),
        (lambda one: one.decide_many(AB, {"x": [1, 2]}), "a Polars or pandas frame, or a list"),
        (lambda one: one.decide_many(AB, [{}] * 4), "over 3 rows"),
        (lambda one: one.decide_many(AB, [{"x": "y" * 60}] * 2), "100 characters at row 1"),
        (lambda one: one.decide_many([], [{}]), "actions is empty"),
        (lambda one: one.decide_many(AB, [{}], default="c"), "not among the actions"),
        (lambda one: one.decide_many(AB, [{}] * 2, ids=["d"]), "1 ids for 2 rows"),
        (lambda one: one.decide_many(AB, [{}], ids=frozenset("d")), "ids should be a list"),
        (lambda one: one.decide_many(AB, [{}], ids=np.array("d")), "ids should be a list"),
        (lambda one: one.decide_many(AB, [{}] * 2, ids="de"), "ids should be a list"),
        (lambda one: one.decide_many(AB, [{}] * 2, ids=["d", None]), "row 1: the id should be"),
        (
            lambda one: one.decide_many(AB, [{}] * 2, ids=np.arange(2)),
            "row 0: the id should be text",
        ),
        (lambda one: one.decide_many(AB, [{}] * 2, ids=["d", "d"]), "row 1 repeats the id 'd'"),
        (lambda one: one.decide_many(AB, [{}], subjects=["a\tb"]), "row 0: the subject should"),
        (lambda one: one.decide_many(AB, pd.DataFrame([[1, 2]], columns=[*"xx"])), "two columns"),
        (lambda one: one.reward_many([{"id": "d", "value": 1}, {"id": "e"}]), "row 1: value is"),
        (lambda one: one.reward_many([{"id": "d", "value": np.nan}]), "row 0: value should be"),
        (lambda one: one.reward_many([{"id": "d", "valu": 1}]), "did you mean 'value'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(call, message, sqlite, monkeypatch):
    monkeypatch.setattr(bulk, "MOST_ROWS", 3)
    monkeypatch.setattr(bulk, "MOST_SIZE", 100)
    with Learner(sqlite, window="1h") as learner:
        with pytest.raises(BelatedError, match=message):
            call(learner)
        assert learner._engine._log("default").learner.last_event == 0


def test_an_empty_call_gives_an_empty_answer(learner):
    assert (learner.decide_many(AB, []).shape, learner.reward_many([])) == ((0, 3), [])


REWARD = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["d0", "d1", "unknown"]),
        "value": st.integers(0, 2),
        "key": st.sampled_from([None, "k"]),
        "at": st.sampled_from([None, Clock().now + 5, Clock().now + 9, Clock().now + 2 * HOUR]),
        "replace": st.sampled_from([True, True, False]),
    }
)


@settings(max_examples=25)
@given(st.lists(REWARD, max_size=8))
def test_many_rewards_are_judged_as_the_same_rewards_one_by_one(tmp_path_factory, rows):
    path, outcomes = tmp_path_factory.mktemp("bulk") / "a.db", []
    for name in ("singly", "together"):
        with Learner(path, name, "1h", clock=Clock()) as learner:
            learner.decide_many(["a"], [{}, {}], ids=["d0", "d1"])
            try:
                singly = (learner.reward(**row) for row in rows)
                answers = [*singly] if name == "singly" else learner.reward_many(rows)
                outcomes.append((answers, exported(learner).rows()))
            except ConflictError as error:
                outcomes.append(str(error).rpartition(": ")[2])
    assert outcomes[0] == outcomes[1]


@given(st.dictionaries(st.text(max_size=3), st.none() | st.floats() | st.integers() | st.text()))
def test_the_quick_check_of_flat_contexts_agrees_with_the_full_one(context):
    assert contexts._flat(context) is None or contexts._flat(context) == contexts._object(
        context, ()
    )


def test_a_set_of_actions_that_repeats_is_stored_once(learner):
    actions = [{"id": f"n{n}", "features": {"title": f"Story {n}" * 9}} for n in range(1000)]
    first = learner.decide(actions, id="d")
    learner.decide_many(actions, [{}] * 200)
    assert learner.decide(actions, id="d") == first
    with pytest.raises(ConflictError):
        learner.decide(actions[::-1], id="d")
    with learner._engine.database.reading() as transaction:
        assert transaction.run("SELECT count(*) FROM action_sets") == [(1,)]
        assert transaction.run("SELECT max(length(request)) FROM events") == [(2,)]
    assert [json.loads(text) for text in exported(learner)["actions"].unique()] == [actions]
