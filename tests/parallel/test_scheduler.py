import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from belated.parallel.scheduler import FrozenWorkerError, Scheduler, worker_count


def next_completed(scheduler):
    while not (calls := list(scheduler.completed())):
        pass
    return calls


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_the_standard_pools_still_keep_their_size_in_the_private_max_workers(kind):
    with kind(37) as pool:
        assert worker_count(pool) == 37


def test_the_next_call_goes_to_the_worker_that_has_become_free():
    release = threading.Event()
    with ThreadPoolExecutor(1) as slow, ThreadPoolExecutor(1) as quick:
        scheduler = Scheduler([slow, quick])
        scheduler.submit("held", release.wait, 60)
        for number in range(3):
            scheduler.submit(number, pow, 2, number)
            assert scheduler.free == 0
            [call] = next_completed(scheduler)
            assert (call.key, call.worker, call.result()) == (number, quick, 2**number)
        release.set()


def test_a_frozen_call_is_yielded_once_and_holds_its_worker_until_it_ends():
    release = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        scheduler = Scheduler([pool], frozen_after=0.01)
        scheduler.submit("frozen", release.wait, 60)
        [call] = next_completed(scheduler)
        assert (scheduler.free, scheduler.awaited) == (0, 0)
        release.set()
    with pytest.raises(FrozenWorkerError):
        call.result()
    assert (list(scheduler.completed()), scheduler.free) == ([], 1)
