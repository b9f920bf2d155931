"""Processes that share a learner with a period of a second, and are killed at random."""

import itertools
import json
import os
import random
import signal
import time
from collections import defaultdict

import belated
from belated.live.store.log import EventLog
from belated.live.store.periods import PeriodTables
from tests.live.trials.witness import until

ADS = ["none", "radio", "podcast", "poster"]
STATES = ["east", "west", "north"]
LIVES = 3


def work(address, life, receipts):
    """Decide, and send totals for past periods that are this life's own. Note each answer."""
    file = os.open(receipts, os.O_WRONLY | os.O_APPEND)
    learner = belated.Learner(address, window="5s", period="1s")
    for count in itertools.count():
        state, at = STATES[count % 3], 10**9 + 10**6 * life + count
        decision = learner.decide(ADS, state=state)
        assert learner.total(count, at=at, state=state) == "counted"
        os.write(file, f"{json.dumps([state, decision.id, decision.action, at, count])}\n".encode())


def test_no_total_is_lost_and_no_two_processes_hold_different_actions(nursery, database, tmp_path):
    rng, answers = random.Random(0), []
    for lives in (range(2 * turn, 2 * turn + 2) for turn in range(LIVES)):
        files = [tmp_path / f"receipts-{life}" for life in lives]
        for file in files:
            file.touch()
        pair = [nursery.start(work, database, *one) for one in zip(lives, files, strict=True)]
        for file in files:
            until(file.read_text)
        for child in pair:
            time.sleep(rng.uniform(0.2, 0.6))
            assert nursery.kill(child) == -signal.SIGKILL, "it failed before it was killed"
        answers += (json.loads(one) for file in files for one in file.read_text().split("\n")[:-1])

    with belated.Learner(database) as learner:
        log = EventLog.find(learner._engine.database, "default")
        tables, held = PeriodTables(log), defaultdict(set)
        totals = {(one.period, one.state): one.value for one in tables.totals(0, 1e12)}
        rows = {one.row.decision: one.row for page in log.pages() for one in page}
        for state, id, action, at, value in answers:
            assert totals[tables.calendar.number(at), state] == value
            assert rows[id].action == action
        for row in rows.values():
            held[int(row.at), row.state].add(row.action)
        assert {len(actions) for actions in held.values()} == {1}
        assert len(set.union(*held.values())) > 1
        assert tables.sums()[0] == len(rows)
