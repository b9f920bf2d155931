"""Clients trade while their service is killed. By hand: python -m tests.live.client.kills 30"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from belated import Client, Ranking
from belated.live.errors import UnavailableError
from tests.live.trials.witness import until

ACTIONS = ["coupon", "reminder", "nothing"]
# The first client gives up during a restart. The second may wait for it, and retry.
TIMEOUTS, THREADS = (0.5, 5.0), 3


@contextmanager
def serving(database, port):
    """Yield the URL, and at the end send SIGKILL."""
    command = [sys.executable, "-m", "belated", "serve", database, "--port", port]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Listening on http://127.0.0.1:"), line
            yield line.split()[-1]
        finally:
            process.kill()


class Shopper:
    """Decides or ranks for one new person after another, and rewards some by subject."""

    def __init__(self, client, name):
        self.client, self.name = client, name
        self.answers, self.rewarded, self.real, self.slowest = {}, set(), 0, 0

    def run(self, stop):
        while not stop.wait(0.005):
            person = f"{self.name}-{(turn := len(self.answers))}"
            given = {"subject": person, "id": person if turn % 2 else None}
            started = time.monotonic()
            if turn % 3:
                answer = self.client.decide(ACTIONS, {"n": turn % 5}, default="nothing", **given)
            else:
                answer = self.client.rank(ACTIONS, slots=2, default=["nothing"], **given)
            self.slowest = max(self.slowest, time.monotonic() - started)
            self.answers[person] = answer
            self.real += not answer.fallback
            if turn % 6 == 1:
                with suppress(UnavailableError):  # a reward has no default
                    self.client.reward_subject(person, 1.0, key="order")
                    self.rewarded.add(person)


def trial(folder, kills):
    """Run the trial, check the log against every answer, and return the figures."""
    database, rng, stop = str(folder / "shop.db"), random.Random(0), threading.Event()
    port, clients, shoppers, runs = "0", [], [], []

    def each_gets_an_answer():
        before = [one.real for one in shoppers]
        pairs = [*zip(shoppers, before, strict=True)]
        until(
            lambda: any(run.done() for run in runs) or all(one.real > then for one, then in pairs)
        )

    def has_fallen_back():
        return clients[0]._connection.is_down or runs[0].done()

    def owes_nothing_stored():
        return not any(one._withdrawals._sent for one in clients)

    with ThreadPoolExecutor(len(TIMEOUTS) * THREADS) as pool:
        try:
            for life in range(kills + 1):
                with serving(database, port) as url:
                    if not life:
                        port = url.rpartition(":")[2]
                        Client(url, "shop", "1h", timeout=120).close()
                        clients = [Client(url, "shop", timeout=one) for one in TIMEOUTS]
                        shoppers = [Shopper(one, n) for n, one in enumerate(clients * THREADS)]
                        runs = [pool.submit(one.run, stop) for one in shoppers]
                    each_gets_an_answer()
                    time.sleep(rng.uniform(0.2, 1))
                    if life == kills:
                        stop.set()
                        for run in runs:
                            run.result()
                        until(owes_nothing_stored)
                        for client in clients:
                            client.close()
                        with Client(url, "shop", timeout=120) as reader:
                            reader.export(folder / "log.parquet")
                        break
                until(has_fallen_back)
        finally:
            stop.set()
            for client in clients:
                client.close()
    slowest = [max(one.slowest for one in shoppers if one.client is each) for each in clients]
    return check(pl.read_parquet(folder / "log.parquet"), shoppers) | {"slowest": slowest}


def check(log, shoppers):
    answers = {person: answer for one in shoppers for person, answer in one.answers.items()}
    rewarded = set().union(*(one.rewarded for one in shoppers))
    stored = log.rows_by_key("subject", named=True)
    assert stored.keys() <= answers.keys()
    for person, answer in answers.items():
        rows = stored.get(person, [])
        assert {row["id"] for row in rows} <= {answer.id}, "stored twice"
        if answer.fallback:
            assert not any(row["active"] or row["reward"] for row in rows)
            continue
        if isinstance(answer, Ranking):
            given = [*zip(answer.actions, answer.probabilities, strict=True)]
        else:
            given = [(answer.action, answer.probability)]
        assert [(row["action"], row["probability"]) for row in rows if row["active"]] == given
        assert rows[0]["reward"] in ([1.0] if person in rewarded else [0.0, 1.0])
    fallbacks = {person for person, answer in answers.items() if answer.fallback}
    return {
        "answers": len(answers) - len(fallbacks),
        "fallbacks": len(fallbacks),
        "fallbacks stored, and inactive": len(fallbacks & stored.keys()),
        "rewards": len(rewarded),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(trial(Path(temporary), int(sys.argv[1])))
