"""What `Learner` does, `Client` does: every test here runs against both."""

import inspect
import math
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from belated import BelatedError, Client, Decision, Learner, Ranking
from belated.live.errors import ConflictError, NotFoundError, RefusalError, UnavailableError
from tests.live.service.conftest import clock, start  # noqa: F401

ACTIONS = ["coupon", "reminder", "nothing"]
HOUR = 3600


@pytest.fixture
def open_either(request, tmp_path):
    """Opens a learner of either kind. Each kind has a database of its own."""
    urls = []
    with ExitStack() as stack:
        time, serve = request.getfixturevalue("clock"), request.getfixturevalue("start")

        def opened(kind, name="shop", window=None, **settings):
            if kind is Learner:
                where, settings = tmp_path / "own.db", settings | {"clock": time, "seed": 0}
            else:
                urls[:] = urls or [str(serve(tmp_path / "served.db").base_url)]
                where, settings = urls[0], settings | {"timeout": 120}
            return stack.enter_context(kind(where, name, window, **settings))

        request.addfinalizer(stack.close)  # noqa: PT021  (before the service stops)
        yield opened


@pytest.fixture(params=[Learner, Client], ids=["Learner", "Client"])
def connect(request, open_either):
    return lambda *names, **settings: open_either(request.param, *names, **settings)


@pytest.fixture
def shop(connect):
    return connect(window="1h")


@pytest.fixture
def time(request):
    return request.getfixturevalue("clock")


def exported(learner, folder):
    learner.export(folder / "log.parquet")
    return pl.read_parquet(folder / "log.parquet")


def earned(learner, id):
    return [one["value"] for one in learner.lookup(id)["rewards"]]


def test_the_public_methods_and_their_signatures_agree():
    def methods(kind):
        names = [name for name in vars(kind) if name[0] != "_" or name in ("__enter__", "__exit__")]
        return {name: inspect.signature(getattr(kind, name)) for name in names}

    assert methods(Client) == methods(Learner)
    first = [[*inspect.signature(kind).parameters.values()][1:3] for kind in (Client, Learner)]
    assert first[0] == first[1]


def test_settings_that_are_given_must_match_and_the_others_are_kept(connect):
    connect(window=timedelta(hours=1), holdout=np.float32(0.25), half_life="1d", explore=0.2)
    for given in ({}, {"window": "60min"}, {"holdout": 0.25, "retention": None}):
        learner = connect(**given)
        status = learner.status()
        assert (learner.name, status["window"], status["holdout"]) == ("shop", HOUR, 0.25)
        assert (status["half_life"], status["explore"]) == (24 * HOUR, 0.2)
    with pytest.raises(ConflictError, match=r"exists with holdout=0\.25, not 0\.5"):
        connect(holdout=0.5)
    with pytest.raises(NotFoundError, match="there is no learner 'other'; create it"):
        connect("other")
    with pytest.raises(RefusalError, match="window should be a length of time"):
        connect("other", "soon")
    with pytest.raises(RefusalError, match="the learner's name should be up to 128"):
        connect("a/b", "1h")
    with pytest.raises(BelatedError, match="did you mean 'holdout'"):
        connect("other", "1h", holdot=0.1)


def test_settings_change_and_none_removes_one(shop):
    changed = shop.change(window=timedelta(hours=2), half_life="1d", explore=0.5)
    assert (changed["window"], changed["half_life"], changed["explore"]) == (7200, 86_400, 0.5)
    assert shop.change(half_life=None) == changed | {"half_life": None}


def test_a_decision_is_stored_once_and_repeated(shop):
    first = shop.decide(ACTIONS, {"country": "DE"}, id="a", subject="ann", default="nothing")
    assert (type(first), first.id, first.fallback) == (Decision, "a", False)
    assert first.action in ACTIONS
    assert first.probability == pytest.approx(1 / 3, abs=0.05)
    assert (
        shop.decide(ACTIONS, {"country": "DE"}, id="a", subject="ann", default="nothing") == first
    )
    found = shop.lookup("a")
    assert (found["action"], found["probability"]) == (first.action, first.probability)
    assert (found["at"], found["subject"], found["pending"]) == (
        "2027-01-15T08:00:00Z",
        "ann",
        True,
    )
    assert uuid.UUID(shop.decide(ACTIONS).id).version == 4
    assert shop.decide(ACTIONS, id="b", taken="coupon") == Decision("b", "coupon", None)
    assert shop.status()["decisions"] == 3


def test_numpy_values_are_plain_ones_and_nan_is_missing(shop):
    context = {
        "visits": np.int64(3),
        "spent": np.float32(1.5),
        "member": np.True_,
        "price": Decimal("2.5"),
        "city": np.str_("Köln"),
        "taste": np.array([0.5, np.nan]),
        "more": {"tags": ("a", "b"), "age": math.nan},
        "lost": np.float32("nan"),
        "none": None,
    }
    actions = ({"id": "a", "features": {"size": np.int8(2), "weight": math.nan}}, np.str_("b"))
    shop.decide(actions, context, id="one", deferred=np.False_)
    found = shop.lookup("one")
    assert found["actions"] == [{"id": "a", "features": {"size": 2}}, "b"]
    assert found["context"] == {
        **{"visits": 3, "spent": 1.5, "member": True, "price": 2.5, "city": "Köln"},
        **{"taste": [0.5, None], "more": {"tags": ["a", "b"]}},
    }
    assert [type(found["context"][key]) for key in ("visits", "member")] == [int, bool]
    assert shop.reward("one", np.float32(2.5), replace=np.False_) == "counted"
    assert earned(shop, "one") == [2.5]
    shop.decide(np.array(ACTIONS), np.array([1.0, np.nan, 3.0]), id="two")
    assert shop.lookup("two")["context"] == {"0": 1.0, "2": 3.0}
    assert shop.decide(iter(["only"])).action == shop.decide({"only": 1}.keys()).action == "only"


@pytest.mark.parametrize(
    "id", ["#1001", "a/../b", "50% off+?x=1&y", "%2F", " é漢😀 ", "...", '"\\']
)
def test_any_printable_id_reaches_every_route(shop, id):
    shop.decide(ACTIONS, id=id, subject=id, deferred=True)
    shop.activate(id)
    assert (shop.reward(id, 1), shop.reward_subject(id, 2, key="k")) == ("counted", "counted")
    assert (shop.lookup(id)["id"], earned(shop, id)) == (id, [1, 2])
    shop.decide(ACTIONS, journey=id)
    shop.finish(id)
    shop.withdraw(id)
    assert shop.lookup(id)["active"] is False
    shop.forget(id)
    assert shop.status()["decisions"] == 1


def test_a_reward_has_each_status(shop, time):
    assert shop.reward("a", 1.0, key="first") == "early"
    shop.decide(ACTIONS, id="a")
    assert [shop.reward("a", 2.0), shop.reward("a", 2.0)] == ["counted", "duplicate"]
    assert shop.reward("a", 0.5, replace=True) == "counted"
    time.now += 2 * HOUR
    assert shop.reward("a", 4.0, key="last") == "late"
    status = shop.status()
    assert [status[key] for key in ("rewards", "late", "duplicates", "pending")] == [2, 1, 1, 0]


def test_a_time_may_be_written_in_any_way(shop, time):
    shop.decide(ACTIONS, id="a")
    moment = datetime.fromtimestamp(time.now + 60.25, timezone(timedelta(hours=5.5)))
    time.now += 2 * HOUR
    ways = [moment, pd.Timestamp(moment), moment.isoformat(), np.float64(moment.timestamp())]
    assert {shop.reward("a", 1, key=str(key), at=at) for key, at in enumerate(ways)} == {"counted"}
    assert [one["at"] for one in shop.lookup("a")["rewards"]] == ["2027-01-15T08:01:00.250000Z"] * 4


def test_a_ranking_is_rewarded_by_action(shop, tmp_path):
    page = shop.rank(ACTIONS, {"page": "home"}, slots=np.int64(2), id="p", default=("nothing",))
    assert (type(page), page.id, page.fallback, len({*page.actions})) == (Ranking, "p", False, 2)
    assert page.probabilities == pytest.approx([1 / 3, 1 / 2], abs=0.05)
    assert shop.rank(ACTIONS, {"page": "home"}, slots=2, id="p", default=["nothing"]) == page
    assert shop.reward("p", 3.0, action=page.actions[1]) == "counted"
    [unseen] = {*ACTIONS} - {*page.actions}
    with pytest.raises(ConflictError, match="was not shown"):
        shop.reward("p", 1.0, action=unseen)
    rows = exported(shop, tmp_path).select("slot", "action", "probability", "reward").rows()
    assert rows == [*zip([0, 1], page.actions, page.probabilities, [0.0, 3.0], strict=True)]


def test_the_holdout_gets_the_default(connect):
    shop = connect(window="1h", holdout=1)
    assert shop.decide(ACTIONS, id="a", default="nothing") == Decision("a", "nothing", 1.0)
    page = shop.rank(ACTIONS, slots=2, id="b", default=["nothing"])
    assert page == Ranking("b", ["nothing", "coupon"], [1.0, 1.0])


def test_a_subjects_reward_goes_to_the_latest_decision_before_it(shop, time):
    shop.decide(ACTIONS, id="old", subject="ann")
    between = datetime.fromtimestamp(time.now + 30, UTC)
    time.now += 60
    shop.decide(ACTIONS, id="new", subject="ann")
    assert shop.reward_subject("ann", 5, key="o1") == "counted"
    assert shop.reward_subject("ann", 7, key="o2", at=between) == "counted"
    assert shop.reward_subject("ann", 5, key="o1") == "duplicate"
    assert shop.reward_subject("ann", 1, key="o1", replace=True) == "counted"
    assert shop.reward_subject("bob", 9, key="o1") == "unmatched"
    assert (earned(shop, "old"), earned(shop, "new")) == ([7], [1])
    second = shop.rank(ACTIONS, slots=2, id="page", subject="cy").actions[1]
    assert shop.reward_subject("cy", 2, key="o3", action=second) == "counted"
    assert [one["action"] for one in shop.lookup("page")["rewards"]] == [second]


def test_a_deferred_decision_counts_once_it_is_activated(shop, time, tmp_path):
    shop.decide(ACTIONS, id="shown", deferred=True)
    shop.rank(ACTIONS, slots=1, id="unseen", deferred=True)
    assert shop.reward("shown", 1) == "early"
    assert [shop.activate("shown"), shop.activate("shown")] == [None, None]
    time.now += 2 * HOUR
    with pytest.raises(ConflictError, match="has closed"):
        shop.activate("unseen")
    assert dict(exported(shop, tmp_path)["id", "active"].rows()) == {"shown": True, "unseen": False}
    assert shop.status()["rewards"] == 1


def test_a_withdrawal_is_final_even_before_its_decision(shop):
    shop.decide(ACTIONS, id="first", subject="ann")
    assert [shop.withdraw("first"), shop.withdraw("second")] == [None, None]
    shop.decide(ACTIONS, id="second", subject="ann")
    for id in ("first", "second"):
        assert (shop.reward(id, 1), shop.lookup(id)["active"]) == ("withdrawn", False)
        with pytest.raises(ConflictError, match="was withdrawn"):
            shop.activate(id)
    assert shop.reward_subject("ann", 1, key="o") == "unmatched"


def test_the_action_that_earns_most_less_its_cost_is_learned(connect, time, tmp_path):
    shop = connect(window="1h", explore=0.2)
    actions, pays = (
        [{"id": "coupon", "cost": np.int64(3)}, "reminder"],
        {"coupon": 2, "reminder": 1},
    )
    for turn in range(200):
        action = [*pays][turn % 2]
        shop.reward(shop.decide(actions, taken=action).id, pays[action])
    time.now += 2 * HOUR
    coupon, reminder = shop.predict(actions, {})
    assert [*coupon] == ["action", "estimate", "low", "high", "probability"]
    assert [coupon["estimate"], reminder["estimate"]] == pytest.approx([-1, 1], abs=0.2)
    assert [coupon["probability"], reminder["probability"]] == pytest.approx([0.1, 0.9], abs=0.01)
    log = exported(shop, tmp_path)
    assert (len(log), log["cost"].sum(), log["reward"].sum()) == (200, 300, 300)


@pytest.mark.parametrize("frame", [list, pl.DataFrame, pd.DataFrame])
def test_bulk_calls_take_any_frame(shop, time, frame):
    contexts = [{"country": "DE", "age": 30.0}, {"country": None, "age": math.nan}]
    column = {list: list, pl.DataFrame: pl.Series, pd.DataFrame: pd.Series}[frame]
    names = {"ids": column(["a", "b/#"]), "subjects": column([None, "bob"])}
    chosen = shop.decide_many(ACTIONS, frame(contexts), **names, default="nothing")
    assert chosen.schema == {"id": pl.String, "action": pl.String, "probability": pl.Float64}
    stored = [shop.lookup(id) for id in ("a", "b/#")]
    assert chosen.rows() == [(one["id"], one["action"], one["probability"]) for one in stored]
    assert [(one["context"], one["subject"]) for one in stored] == [
        (contexts[0], None),
        ({}, "bob"),
    ]
    assert shop.decide_many(ACTIONS, frame(contexts), **names, default="nothing").equals(chosen)

    at = datetime.fromtimestamp(time.now + 1, UTC)
    time.now += 60
    rows = [
        {"id": "a", "subject": None, "value": 1.0, "key": None, "at": None},
        {"id": None, "subject": "bob", "value": 2.0, "key": "o1", "at": at},
        {"id": None, "subject": "cy", "value": 3.0, "key": "o2", "at": at},
        {"id": "z", "subject": None, "value": 4.0, "key": None, "at": None},
    ]
    assert shop.reward_many(frame(rows)) == ["counted", "counted", "unmatched", "early"]
    assert shop.reward_many(frame(rows)) == ["duplicate"] * 4
    assert [one["at"] for one in shop.lookup("b/#")["rewards"]] == ["2027-01-15T08:00:01Z"]


def test_bulk_calls_make_ids_and_may_be_empty(shop):
    assert shop.decide_many(ACTIONS, [{}, None, {"a": 1}])["id"].n_unique() == 3
    empty = shop.decide_many(ACTIONS, [])
    assert (empty.shape, empty["probability"].dtype) == ((0, 3), pl.Float64)
    assert (shop.reward_many([]), shop.status()["decisions"]) == ([], 3)


def test_a_finished_journey_takes_no_more_steps(connect):
    shop = connect(window="1h", horizon=3)
    shop.decide(ACTIONS, journey="j")
    assert shop.finish("j") is None
    with pytest.raises(ConflictError, match="the journey 'j' was finished"):
        shop.decide(ACTIONS, journey="j")


@pytest.mark.parametrize(("name", "read"), [("a.parquet", pl.read_parquet), ("a.CSV", pl.read_csv)])
def test_an_export_replaces_its_file(shop, tmp_path, name, read):
    (folder := tmp_path / "out").mkdir()
    (folder / name).write_text("old")
    shop.reward(shop.decide(["é"], id="a").id, 2.5)
    assert shop.export(str(folder / name)) == 1
    assert read(folder / name)["id", "action", "reward"].rows() == [("a", "é", 2.5)]
    assert [*folder.iterdir()] == [folder / name]


def test_forgetting_erases_one_subject(shop, tmp_path):
    for person in ("ann", "bob"):
        shop.decide(ACTIONS, id=f"to-{person}", subject=person)
        shop.reward_subject(person, 1, key="o")
    assert [shop.forget("ann"), shop.forget("nobody")] == [None, None]
    assert exported(shop, tmp_path)["id", "reward"].rows() == [("to-bob", 1.0)]


def test_deleting_frees_the_name(connect):
    shop = connect("a:b@c", "1h")
    shop.decide(ACTIONS)
    assert shop.delete() is None
    for call in (shop.status, shop.delete, lambda: shop.decide(ACTIONS, default="coupon")):
        with pytest.raises(NotFoundError, match="there is no learner 'a:b@c'"):
            call()
    assert connect("a:b@c", "2h").status()["decisions"] == 0


def test_a_closed_learner_refuses_calls(shop):
    shop.close()
    shop.close()
    with pytest.raises(UnavailableError, match="has been closed"):
        shop.decide(ACTIONS, default="coupon")


def cycle():
    context = {}
    context["self"] = context
    return context


NAIVE = datetime(2027, 1, 15)
TWICE = pd.DataFrame([[1, 2]], columns=["a", "a"])
# Each is the same error from both, word for word.
REFUSED = [
    (RefusalError, "actions is empty", lambda one: one.decide([])),
    (RefusalError, "actions should be a list", lambda one: one.decide("coupon")),
    (RefusalError, "over 1,000", lambda one: one.decide([*map(str, range(1001))])),
    (RefusalError, "is repeated", lambda one: one.decide(["a", "a"])),
    (RefusalError, "not among", lambda one: one.decide(ACTIONS, default="gift")),
    (RefusalError, "cost", lambda one: one.decide([{"id": "a", "cost": math.nan}])),
    (RefusalError, "finite", lambda one: one.decide(ACTIONS, {"a": math.inf})),
    (RefusalError, "should be an object", lambda one: one.decide(ACTIONS, math.nan)),
    (RefusalError, "broken Unicode", lambda one: one.decide(ACTIONS, {"a": "\ud800"})),
    (RefusalError, "quotation marks", lambda one: one.decide(ACTIONS, id=7)),
    (RefusalError, "printable", lambda one: one.decide(ACTIONS, id="")),
    (RefusalError, "true or false", lambda one: one.decide(ACTIONS, deferred=None)),
    (ConflictError, "another request", lambda one: one.decide(["other"], id="a")),
    (RefusalError, "4 slots", lambda one: one.rank(ACTIONS, slots=4)),
    (RefusalError, "slots should", lambda one: one.rank(ACTIONS, slots=None)),
    (RefusalError, "not nan", lambda one: one.reward("a", math.nan)),
    (RefusalError, "not None", lambda one: one.reward("a", None)),
    (RefusalError, "not True", lambda one: one.reward("a", True)),
    (RefusalError, "not '3'", lambda one: one.reward("a", "3")),
    (RefusalError, "other than", lambda one: one.reward("..", 1)),
    (RefusalError, "printable", lambda one: one.lookup("x" * 257)),
    (RefusalError, "printable", lambda one: one.forget("a\n")),
    (RefusalError, "not None", lambda one: one.withdraw(None)),
    (ConflictError, "has a reward of 1", lambda one: one.reward("a", 2)),
    (RefusalError, "key is missing", lambda one: one.reward_subject("ann", 1, key=None)),
    (NotFoundError, "no decision", lambda one: one.activate("b")),
    (NotFoundError, "no decision", lambda one: one.lookup("b")),
    (NotFoundError, "no journey", lambda one: one.finish("j")),
    (RefusalError, "unknown field", lambda one: one.change(horizon=3)),
    (RefusalError, "can be null", lambda one: one.change(window=None)),
    (RefusalError, "is empty", lambda one: one.predict([])),
    (RefusalError, "not a dict", lambda one: one.decide_many(ACTIONS, {})),
    (RefusalError, "two columns", lambda one: one.decide_many(ACTIONS, TWICE)),
    (RefusalError, "1 ids for 2", lambda one: one.decide_many(ACTIONS, [{}, {}], ids=["x"])),
    (RefusalError, "a column", lambda one: one.decide_many(ACTIONS, [{}], subjects="x")),
    (RefusalError, "row 0: the id", lambda one: one.decide_many(ACTIONS, [{}], ids=[None])),
    (ConflictError, "row 1 repeats", lambda one: one.decide_many(["a"], [{}, {}], ids=["x", "x"])),
    (RefusalError, "row 1", lambda one: one.decide_many(ACTIONS, [{}, {"a": math.inf}])),
    (ConflictError, "row 1", lambda one: one.decide_many(["x"], [{}, {}], ids=["new", "a"])),
    (RefusalError, "row 0", lambda one: one.reward_many([{"id": "a", "value": math.nan}])),
    (RefusalError, "row 0", lambda one: one.reward_many(["a"])),
    (BelatedError, "end its name", lambda one: one.export("log.txt")),
    (BelatedError, "cannot write", lambda one: one.export("missing/log.csv")),
    (BelatedError, "is a database", lambda one: one.export("database.csv")),
]
# JSON cannot carry these as they are, so the words differ.
UNSENDABLE = [
    (RefusalError, "context", lambda one: one.decide(ACTIONS, {"a": NAIVE})),
    (RefusalError, "context", lambda one: one.decide(ACTIONS, {"a": np.datetime64(1, "ns")})),
    (RefusalError, "context", lambda one: one.decide(ACTIONS, {1: "a"})),
    (RefusalError, "context", lambda one: one.decide(ACTIONS, {"a": {"b"}})),
    (RefusalError, "context", lambda one: one.decide(ACTIONS, {"a": np.ones((2, 2))})),
    (RefusalError, "context", lambda one: one.decide(ACTIONS, cycle())),
    (RefusalError, "finite", lambda one: one.reward("a", 10**400)),
    (RefusalError, "with an offset", lambda one: one.reward("a", 1, at=NAIVE)),
    (RefusalError, "row 0", lambda one: one.reward_many([{"id": "a", "value": b"1"}])),
    (RefusalError, "holdout", lambda one: one.change(holdout=timedelta(seconds=1))),
]


def test_bad_input_gets_the_same_error_and_stores_nothing(open_either, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("database.csv").write_bytes(b"SQLite format 3\0")
    both = [open_either(kind, window="1h") for kind in (Learner, Client)]
    for one in both:
        one.reward(one.decide(ACTIONS, id="a").id, 1)
    for case in REFUSED + UNSENDABLE:
        kind, words, call = case
        seen = []
        for one in both:
            with pytest.raises(kind, match=words) as caught:
                call(one)
            error = caught.value
            seen.append((type(error), vars(error), str(error) if case in REFUSED else ""))
        assert seen[0] == seen[1]
        assert seen[0][0] is kind
    for one in both:
        assert [one.status()[key] for key in ("decisions", "rewards", "early")] == [1, 1, 0]


def test_the_same_calls_give_the_same_status_lookup_and_export(open_either, time, tmp_path):
    both = [open_either(kind, window="1h", holdout=0.5) for kind in (Learner, Client)]
    for turn in range(20):
        time.now += 300
        for one in both:
            one.decide(ACTIONS, {"turn": turn}, id=f"d{turn}", default="nothing")
            one.reward(f"d{turn}", turn % 3)
    files = [tmp_path / "own.csv", tmp_path / "served.csv"]
    assert [one.export(file) for one, file in zip(both, files, strict=True)] == [20, 20]
    assert files[0].read_bytes() == files[1].read_bytes()
    assert both[0].lookup("d7") == both[1].lookup("d7")
    assert both[0].status() == both[1].status()
