"""A learner with 1,000,000 pending decisions beside one with 100,000: `sqlite` or `postgresql`."""

import multiprocessing
import resource
import statistics
import sys
import time
import timeit
from contextlib import ExitStack

import belated
from benchmarks.live_setup import ACTIONS, databases, taught

SIZES, CALLS = (100_000, 1_000_000), 500


def visit(learner: belated.Learner, number: int) -> belated.Decision:
    return learner.decide(ACTIONS, {"country": "DE", "price_cents": 500 + number})


def fill(address: str, size: int) -> None:
    with taught(address, size) as learner:
        started = time.process_time()
        assert learner.status()["pending"] == size + 1
        print(f"{size:,}: counted in {time.process_time() - started:.0f} CPU seconds", flush=True)


def measure(address: str) -> dict[str, float]:
    started = time.perf_counter()
    with belated.Learner(address) as learner:
        visit(learner, 0)
        start_up, times = time.perf_counter() - started, []
        for number in range(CALLS):
            started = time.perf_counter()
            learner.reward(visit(learner, number).id, 1)
            times.append(time.perf_counter() - started)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        id = learner.decide(ACTIONS, subject="ann").id
        looks = {
            "lookup by id, ms": lambda: learner.lookup(id),
            "lookup by subject, ms": lambda: learner._engine.lookup_subject(learner.name, "ann"),
            "status by a key, ms": lambda: learner.status(by="country"),
        }
        took = {
            key: 1000 * min(timeit.repeat(look, number=1, repeat=5)) for key, look in looks.items()
        }
    return {
        "start-up, ms": 1000 * start_up,
        "decide and reward, ms": 1000 * statistics.mean(times),
        "peak MB": peak,
    } | took


if __name__ == "__main__":
    with ExitStack() as stack:
        new = stack.enter_context(databases())[
            "PostgreSQL" if "postgresql" in sys.argv else "SQLite"
        ]
        addresses = [new() for _ in SIZES]
        pool = stack.enter_context(multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1))
        pool.starmap(fill, zip(addresses, SIZES, strict=True))
        rounds = [[pool.apply(measure, [address]) for address in addresses] for _ in range(3)]
    for key in rounds[0][0]:
        small, large = (statistics.median(one[size][key] for one in rounds) for size in (0, 1))
        print(f"{key}: {small:.2f} and {large:.2f}, {large / small:.2f} times")
