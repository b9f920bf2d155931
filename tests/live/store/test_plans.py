import pytest

from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.rows import DECISION, Event, LearnerRow

READ = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE oid > 16383"


def add(transaction, learner):
    rows = [
        Event(learner, number, DECISION, 0, 0, 0, f"id{number}", journey=f"id{number}", subject="s")
        for number in range(2000)
    ]
    transaction.insert("events", Event._fields, rows)


@pytest.mark.parametrize("analysed", [False, True])
def test_postgresql_reads_only_the_rows_asked_for_whatever_its_statistics(postgresql, analysed):
    ids = [f"id{number}" for number in range(100)]
    with Database(postgresql) as store, store.writing() as transaction:
        if analysed:  # before the learner in question has any events
            add(transaction, 1)
            transaction.run("ANALYZE events")
        add(transaction, 2)
        for key, values in (("decision", ids), ("journey", ids), ("number", range(100))):
            [(before,)] = transaction.run(READ)
            assert transaction.select("decision", "events", 2, key, values) == [*zip(ids)]
            assert len(ids) <= transaction.run(READ)[0][0] - before <= 2 * len(ids)


@pytest.mark.parametrize("analysed", [False, True])
def test_postgresql_does_not_read_all_of_a_busy_subjects_rows(postgresql, analysed):
    with Database(postgresql) as store, store.writing() as transaction:
        add(transaction, 1)
        if analysed:
            transaction.run("ANALYZE events")
        learner = LearnerRow(1, "", '{"window": 1}', "", "", 2000, 0, 0, 0, 0)
        log, [(before,)] = EventLog(store, learner, transaction), transaction.run(READ)
        assert next(log.of_subject("s", -1.0, 1.0)).number == 1999
        assert log.keyed("s", "order") == log.unmatched(["s"], -1.0) == []
        assert transaction.run(READ)[0][0] - before < 10
