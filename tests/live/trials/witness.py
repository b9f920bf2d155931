"""What a database holds, read with plain queries, past every cache of the learner's."""

import time

import belated
from belated.live.store.database import Database
from belated.live.store.rows import DECISION, REWARD, Event


def stored(address):
    """Return each decision's action and probability, and each rewarded decision's value."""
    with Database(address, create=False) as store, store.reading() as connection:
        rows = [*map(Event._make, connection.run("SELECT * FROM events ORDER BY number"))]
        if store.is_file:
            assert connection.run("PRAGMA integrity_check") == [("ok",)]
    decisions = {
        one.decision: [one.action, one.probability] for one in rows if one.kind == DECISION
    }
    rewards = {one.decision: one.value for one in rows if one.kind == REWARD}
    assert len(decisions) + len(rewards) == len(rows), "something was stored twice"
    assert [one.number - rows[0].number for one in rows] == list(range(len(rows)))
    return decisions, rewards


def rebuilt_status(address):
    """Return the status that the log alone gives."""
    with Database(address, create=False) as store, store.writing() as connection:
        connection.run("DELETE FROM snapshots")
    with belated.Learner(address) as learner:
        return learner.status()


def until(condition, seconds=60):
    """Wait for something that another process does, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result
