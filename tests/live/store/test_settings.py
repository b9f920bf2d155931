"""Databases as other people set them up, and as they break."""

import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from belated import BelatedError, Learner
from belated.live.api.requests import Decide
from belated.live.errors import RefusalError, StoreError
from belated.live.rules.entries import DecisionEntry
from belated.live.store.sqlite import SQLite
from tests.live.store.pooler import pooled
from tests.live.worlds import HOUR, Clock, exported

AB = ["a", "b"]


def run(learner, sql):
    with learner._engine.database.writing() as transaction:
        transaction.run(sql)


def test_no_default_of_the_server_changes_an_answer(cluster, postgresql):
    for setting in (
        "extra_float_digits = -3",
        "default_transaction_isolation = serializable",
        "default_transaction_read_only = on",
        "bytea_output = escape",
        "standard_conforming_strings = off",
        "client_encoding = LATIN1",
        "lock_timeout = 1",
    ):
        cluster.execute(f"ALTER DATABASE {postgresql.rpartition('/')[2]} SET {setting}")
    clock = Clock()
    with Learner(postgresql, window="1h", clock=clock) as learner:
        for _ in range(12):
            clock.now += 1 / 3000
            made = learner.decide_many(["Łódź", "a\\b"], [{}] * 70)
        answers = [learner.reward(made["id"][0], 0.1 + 0.2) for _ in range(2)]
        table = exported(learner)
    assert answers == ["counted", "duplicate"]
    assert (len(table), table["id"].n_unique(), table["reward"].sum()) == (840, 840, 0.1 + 0.2)


def test_everything_works_behind_pgbouncer_in_transaction_mode(cluster, postgresql):
    def visit(process):
        with Learner(url, window="1h") as learner:
            for number in range(25):
                assert learner.reward(learner.decide(AB, {"n": number}).id, 1) == "counted"
            learner.decide_many(AB, [{}] * 10, subjects=[f"s{process}"] * 10)
            learner.forget(f"s{process}")
            learner.status()

    with pooled(cluster, postgresql) as url, ThreadPoolExecutor(4) as pool:
        list(pool.map(visit, range(4)))
        with Learner(url) as learner:
            assert (len(exported(learner)), learner.status()["rewards"]) == (100, 100)


def test_a_missing_database_schema_or_right_is_named_with_its_remedy(cluster, postgresql):
    def refusal(url):
        with pytest.raises(StoreError) as caught, Learner(url, window="1h") as learner:
            learner.decide(AB)
        assert "retry" not in str(caught.value)
        return str(caught.value)

    assert "createdb" in refusal(cluster.url("absent"))
    assert "check the user and password" in refusal(postgresql.replace(cluster.password, "wrong"))
    assert "create the schema" in refusal(f"{postgresql}?options=-csearch_path%3Dabsent")
    Learner(postgresql, window="1h").close()
    cluster.execute(f"CREATE USER guest PASSWORD '{cluster.password}'")
    assert "grant this user" in refusal(postgresql.replace("belated:", "guest:"))
    with psycopg.connect(postgresql) as other:
        other.execute("DROP TABLE events")
    assert "restore it from a backup" in refusal(postgresql)


def test_text_that_the_encoding_lacks_fails_its_own_request_alone(cluster):
    url = cluster.create_database("ENCODING LATIN1 TEMPLATE template0")
    towns = ["Köln"] * 25 + ["Łódź"] + ["Köln"] * 24
    with Learner(url, window="1h", clock=Clock()) as learner:
        asks = [Decide(actions=AB, context={"town": town}) for town in towns]
        errors = [
            one.exception()
            for one in [learner._engine.submit("default", DecisionEntry.of(a)) for a in asks]
        ]
        assert [type(one) for one in errors if one] == [RefusalError]
        assert "whose encoding is UTF8" in str(errors[25])
        with pytest.raises(RefusalError, match=r"row 225: .* cannot store 'Ł'"):
            learner.decide_many(AB, [{}] * 200 + [{"town": town} for town in towns])
        assert learner.status()["decisions"] == 49


def test_an_id_that_the_encoding_lacks_is_refused_before_anything_is_stored(cluster):
    url = cluster.create_database("ENCODING LATIN1 TEMPLATE template0")
    ids = [f"Köln/{number}" for number in range(300)] + ["Łódź"]
    with Learner(url, window="1h", clock=Clock()) as learner:
        for call in (
            lambda: learner.decide_many(AB, [{}] * 301, ids=ids),
            lambda: learner.decide_many(AB, [{}] * 301, subjects=ids),
            lambda: learner.reward_many([{"id": id, "value": 1} for id in ids]),
        ):
            with pytest.raises(RefusalError, match=r"row 300: .* cannot store 'Ł'"):
                call()
        with pytest.raises(RefusalError, match="whose encoding is UTF8"):
            learner.decide(AB, id="Łódź")
        learner.forget("Łódź")
        assert (learner.status()["decisions"], learner.status()["early"]) == (0, 0)


def test_a_damaged_file_is_not_worth_a_retry(sqlite):
    with Learner(sqlite, window="1h") as learner:
        learner.decide_many(AB, [{}] * 3000)
    content = Path(sqlite).read_bytes()
    Path(sqlite).write_bytes(content[:100_000] + b"\xff" * (len(content) - 100_000))
    with pytest.raises(StoreError, match=r"malformed.*backup"), Learner(sqlite) as learner:
        learner.decide(AB)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE events SET request = '{\"context\": ' WHERE number = 2",
        "UPDATE events SET request = '[]' WHERE number = 2",
        "UPDATE events SET request = '{\"context\": 3}' WHERE number = 2",
        "UPDATE action_sets SET content = '[3' WHERE id = 2",
        "UPDATE action_sets SET content = '[{}]' WHERE id = 2",
        "DELETE FROM action_sets WHERE id = 2",
    ],
)
def test_a_damaged_row_is_named_and_can_be_forgotten(database, damage):
    with Learner(database, window="1h", clock=Clock()) as learner:
        learner.decide(AB, id="sound")
        learner.decide(["c"], {"x": 1}, id="hurt", subject="ann")
        run(learner, damage)
    with Learner(database) as learner:
        for call in (learner.status, lambda: exported(learner), lambda: learner.decide(AB)):
            with pytest.raises(
                StoreError, match=r"event 2, the decision 'hurt', is damaged.*DELETE"
            ):
                call()
        learner.forget("ann")
        assert (learner.decide(AB).probability, learner.status()["decisions"]) == (0.5, 2)


def test_large_requests_are_read_a_few_at_a_time(database):
    context = {f"key{number}": "x" * 1000 for number in range(250)}
    with Learner(database, window="1h", clock=(clock := Clock())) as learner:
        learner.decide_many(AB, [context] * 250)
        clock.now += 2 * HOUR
        tracemalloc.start()
        pages = [len(page) for page in learner._engine._log("default").pages()]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert learner.status()["decisions"] == sum(pages) == 250
    assert peak < 10e6  # of 63 MB


def test_no_statement_has_more_parameters_than_an_old_sqlite_takes(sqlite, monkeypatch):
    def limited(backend):
        (connection := connect(backend)).setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return connection

    connect, ids = SQLite.connect, [f"d{number}" for number in range(3000)]
    monkeypatch.setattr(SQLite, "connect", limited)
    with Learner(sqlite, window="1h") as learner:
        learner.reward_many([{"id": id, "value": 1} for id in ids])
        learner.decide_many(AB, [{}] * 3000, ids=ids, subjects=["ann"] * 3000)
        assert (len(exported(learner)), learner.status()["rewards"]) == (3000, 3000)
        learner.forget("ann")
        assert learner.status()["decisions"] == 0


def test_a_sqlite_url_with_parameters_is_refused_and_makes_no_file(tmp_path):
    with pytest.raises(BelatedError, match="takes no parameters, such as 'timeout=30'"):
        Learner(f"sqlite:///{tmp_path}/q.db?timeout=30", window="1h")
    assert not list(tmp_path.iterdir())
