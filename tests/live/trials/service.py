"""`belated serve` in a process of its own, and a client that remembers what was acknowledged."""

import os
import re
import sys

import httpx

from belated.live.store import postgresql, sqlite
from tests.live.trials.witness import stored, until

ACTIONS = ["coupon", "reminder", "nothing"]


def hurry():
    """Shorten this process's timeouts, so that a trial need not sit through them."""
    sqlite.LOCK_TIMEOUT, postgresql.STATEMENT_TIMEOUT, postgresql.IDLE_TIMEOUT = 1.0, 1.0, 3.0


def serve(address, log, hurried):
    from belated.cli import main

    if hurried:
        hurry()
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    sys.argv = ["belated", "serve", address, "--port", "0"]
    main()


class Service:
    def __init__(self, nursery, address, log, *, window="1d", hurried=False):
        log.touch()
        self.pid = nursery.start(serve, address, log, hurried)
        url = until(lambda: re.search(r"Listening on (\S+)\n", log.read_text()))[1].rstrip("/")
        self.url = f"{url}/v1/learners/default"
        self.http = httpx.Client(timeout=60, trust_env=False)
        self.http.put(self.url, json={"window": window}).raise_for_status()
        self.decisions, self.rewards = {}, {}

    def decide(self, name, context=None):
        """Return the answer's status code."""
        body = {"actions": ACTIONS, "context": context or {}, "id": name}
        answer = self.http.post(f"{self.url}/decisions", json=body)
        if answer.is_success:
            choice = [answer.json()["action"], answer.json()["probability"]]
            assert self.decisions.setdefault(name, choice) == choice
        return answer.status_code

    def reward(self, name, value, **fields):
        """Return the answer's status word, or the code of its error."""
        body = {"value": value, **fields}
        answer = self.http.post(f"{self.url}/decisions/{name}/rewards", json=body)
        if not answer.is_success:
            return answer.status_code
        self.rewards[name] = value
        return answer.json()["status"]

    def status(self):
        return self.http.get(self.url).raise_for_status().json()

    def check(self, address):
        """Assert that the log and the model hold what was acknowledged, and nothing else."""
        assert stored(address) == (self.decisions, self.rewards)
        status = self.status()
        assert (status["decisions"], status["rewards"]) == (len(self.decisions), len(self.rewards))
        assert sum(one["decisions"] for one in status["actions"]) == len(self.decisions)
