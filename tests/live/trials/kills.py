"""Kill a busy learner again and again, and compare what it acknowledged with what is stored."""

import itertools
import json
import os
import random
import signal
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import belated
from tests.live.trials.witness import rebuilt_status, stored, until

ACTIONS = ["coupon", "reminder", "nothing"]
THREADS, MAILING = 8, 300  # the rows of a bulk call, which take more than one chunk
LONGEST_LIFE = 0.3  # seconds after the first answer


class Outcome(NamedTuple):
    acknowledged: int
    lost: int  # missing, or stored with another answer
    unanswered: int  # committed, but killed before saying so


def work(address, life, receipts):
    """Decide and reward singly and in bulk, beside the fits. Each answer is noted in one write."""
    file = os.open(receipts, os.O_WRONLY | os.O_APPEND)

    def note(answers):
        os.write(file, "".join(f"{json.dumps(one)}\n" for one in answers).encode())

    def ask(thread):
        for count in itertools.count():
            decision = learner.decide(ACTIONS, {"visits": 3}, id=f"{life}-{thread}-{count}")
            answer = decision.action, decision.probability
            note([["decision", decision.id, answer]])
            assert learner.reward(decision.id, count % 3) == "counted"
            note([["reward", decision.id, count % 3]])

    def mail():
        for count in itertools.count():
            ids = [f"{life}-mail-{count}-{row}" for row in range(MAILING)]
            made = learner.decide_many(ACTIONS, [{"visits": 3}] * MAILING, ids=ids)
            note([["decision", id, answer] for id, *answer in made.rows()])
            learner.reward_many([{"id": id, "value": 1} for id in ids])
            note([["reward", id, 1] for id in ids])

    learner, pool = belated.Learner(address, window="1d"), ThreadPoolExecutor(THREADS + 1)
    calls = [pool.submit(mail), *(pool.submit(ask, thread) for thread in range(THREADS))]
    wait(calls, return_when=FIRST_EXCEPTION)
    os._exit(1)  # only an error ends a thread


def kill_repeatedly(nursery, address, folder, kills, seed=0):
    rng = random.Random(seed)
    answers = []
    for life in range(kills):
        receipts = Path(folder) / f"receipts-{life}"
        receipts.touch()
        child = nursery.start(work, address, life, receipts)
        until(receipts.read_text)
        time.sleep(rng.uniform(0, LONGEST_LIFE))
        assert nursery.kill(child) == -signal.SIGKILL, "it failed before it was killed"
        answers += map(json.loads, receipts.read_text().split("\n")[:-1])

    # Opening takes the learner's lock, so a commit that was under way has ended by now.
    with belated.Learner(address, window="1d") as learner:
        status = learner.status()
        decisions, rewards = stored(address)
        assert (status["decisions"], status["rewards"]) == (len(decisions), len(rewards))
        for name in list(rewards)[-THREADS:]:
            again = learner.decide(ACTIONS, {"visits": 3}, id=name)
            assert [again.action, again.probability] == decisions[name]
            assert learner.reward(name, rewards[name]) == "duplicate"
    assert rebuilt_status(address)["rewards"] == len(rewards)
    found = {"decision": decisions, "reward": rewards}
    kept = sum(found[kind].get(name) == answer for kind, name, answer in answers)
    return Outcome(len(answers), len(answers) - kept, len(decisions) + len(rewards) - kept)
