"""How an executor answers a scripted driver: evictions for memory, failures, and the exit."""

import pickle
import subprocess
import sys
from queue import SimpleQueue

import pytest

from belated import BelatedError
from belated.parallel.cluster import RayExecutor, connection
from belated.parallel.cluster.connection import Evicted, Failure, Outcome, Ready
from tests.parallel.cluster.nodes import wait_until


class Driver:
    """Stands in for the driver of a cluster with three CPUs, and for its channel."""

    def __init__(self):
        self.channel, self.sent, self.said = self, [], SimpleQueue()

    def __iter__(self):
        yield Ready(3)
        yield from iter(self.said.get, None)

    def next_sent(self, count=1):
        """Return the numbers of the tasks that were sent, once there are enough."""
        wait_until(lambda: len(self.sent) >= count, 20)
        sent, self.sent = sorted(self.sent), []
        return sent

    def finish(self, number):
        self.said.put(Outcome(number, False, pickle.dumps(number)))

    def evict(self, number, pool):
        before = len(pool._gate.waiting)
        self.said.put(Evicted(number))
        wait_until(lambda: len(pool._gate.waiting) > before, 20)

    def send(self, task):
        self.sent.append(task.number)

    def end(self):
        self.said.put(None)

    def last_output(self):
        return ""

    def close(self):
        pass


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(connection, "DriverProcess", lambda *_: driver)
    return driver


def test_an_evicted_call_keeps_its_place_and_fails_only_if_it_is_evicted_alone(driver):
    with RayExecutor() as pool:
        futures = [pool.submit(int) for _ in range(5)]
        pool.shutdown(wait=False)
        assert driver.next_sent(3) == [0, 1, 2]
        driver.evict(2, pool)
        assert driver.sent == []
        driver.finish(0)
        assert driver.next_sent() == [3]
        driver.evict(3, pool)
        assert driver.sent == []
        driver.finish(1)
        assert driver.next_sent() == [2]
        driver.finish(2)
        assert driver.next_sent() == [3]
        driver.said.put(Evicted(3))
        assert driver.next_sent() == [4]
        driver.finish(4)
    assert isinstance(futures.pop(3).exception(0), MemoryError)
    assert [future.result(0) for future in futures] == [0, 1, 2, 4]


def test_running_evicted_and_waiting_calls_fail_with_the_cluster(driver):
    with RayExecutor() as pool:
        futures = [pool.submit(int) for _ in range(4)]
        driver.next_sent(3)
        driver.evict(1, pool)
        driver.said.put(Failure("the head is gone"))
        futures[0].exception(20)
        with pytest.raises(BelatedError, match="the head is gone"):
            pool.submit(int)
    assert [str(future.exception(0)) for future in futures] == ["the head is gone"] * 4


ENDS_DURING_A_CALL = """
import threading
from belated.parallel.cluster import RayExecutor, connection

class Silent(connection.Channel):
    def __init__(self, *_): self.channel = self
    def send(self, message): sent.set()
    def end(self): ...
    def __iter__(self):
        yield connection.Ready(1)
        threading.Event().wait()

sent, connection.DriverProcess = threading.Event(), Silent
executor = RayExecutor()
executor.submit(int)
sent.wait()
"""


def test_a_program_that_ends_does_not_wait_for_its_calls():
    """This rests on `threading._register_atexit`, which is private to Python."""
    subprocess.run([sys.executable, "-c", ENDS_DURING_A_CALL], check=True, timeout=60)
