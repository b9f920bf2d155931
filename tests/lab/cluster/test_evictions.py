"""The order in which an executor sends calls when Ray kills some, with a scripted driver."""

import pickle
from queue import SimpleQueue

import pytest

from belated import BelatedError
from belated.lab.cluster import executor
from belated.lab.cluster.messages import Evicted, Failure, Outcome, Ready


class Driver:
    """Stands in for the connection to a cluster of three CPUs, and for its channel."""

    def __init__(self):
        self.channel, self.sent = self, []
        self.said, self.heard = SimpleQueue(), SimpleQueue()

    def __iter__(self):
        yield Ready(3)
        for message in iter(self.said.get, None):
            yield message
            self.heard.put(message)

    def say(self, message):
        """Return the numbers of the tasks that the executor sends in answer."""
        self.sent = []
        self.said.put(message)
        self.heard.get(timeout=20)
        return self.sent

    def send(self, task):
        self.sent.append(task.number)

    def end(self):
        self.said.put(None)

    def last_words(self):
        return ""

    def close(self):
        pass


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(executor, "Connection", lambda *_: driver)
    return driver


def done(number):
    return Outcome(number, False, pickle.dumps(number))


def test_an_evicted_call_keeps_its_place_and_fails_only_if_it_is_evicted_alone(driver):
    with executor.RayExecutor() as pool:
        futures = [pool.submit(int) for _ in range(5)]
        pool.shutdown(wait=False)
        assert driver.say(Evicted(2)) == []
        assert driver.say(done(0)) == [3]
        assert driver.say(Evicted(3)) == []
        assert driver.say(done(1)) == [2]
        assert driver.say(done(2)) == [3]
        assert driver.say(Evicted(3)) == [4]
        driver.say(done(4))
    assert isinstance(futures.pop(3).exception(0), MemoryError)
    assert [future.result(0) for future in futures] == [0, 1, 2, 4]


def test_an_evicted_call_fails_with_the_cluster(driver):
    with executor.RayExecutor() as pool:
        _, evicted = pool.submit(int), pool.submit(int)
        driver.say(Evicted(1))
        driver.said.put(Failure("the head is gone"))
    with pytest.raises(BelatedError, match="the head is gone"):
        evicted.result(0)
