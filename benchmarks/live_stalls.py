"""Latency beside slow work, over an idle learner's: python -m benchmarks.live_stalls [TRIAL...]

One caller decides without a pause. Each trial runs in a process of its own.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import numpy as np

import belated
from belated.live.api.requests import Change, Decide, Reward
from belated.live.engine import Engine
from belated.live.rules.entries import DecisionEntry, RewardEntry
from benchmarks.live_setup import ACTIONS, databases, taught, visitors
from tests.live.service.process import serving

IDLE, SETTLING = 8.0, 3.0  # seconds of quiet, and after some work, in which its refit is made
BODIES = [Decide(actions=ACTIONS, context=one) for one in visitors(1000).to_dicts()]


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def latencies(engine, names, work):
    """Return the seconds of each decision, by learner, while some work is done and after it."""
    times = {name: [] for name in names}
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(lambda: (work(), time.sleep(SETTLING)))
        while not working.done():
            for name, seconds in times.items():
                started = time.perf_counter()
                engine.call(name, DecisionEntry.of(BODIES[len(seconds) % len(BODIES)]))
                seconds.append(time.perf_counter() - started)
        working.result()
    return times


def compared(what, idle, busy):
    for name in idle:
        quiet, loaded = (1000 * np.quantile(one[name], 0.99) for one in (idle, busy))
        print(
            f"  {what}, learner {name!r}: 99th percentile {loaded:.1f} ms, idle {quiet:.1f} ms, "
            f"{loaded / quiet:.1f} times; longest {1000 * max(busy[name]):.0f} ms",
            flush=True,
        )


def quiet(engine, names):
    latencies(engine, names, lambda: None)  # the first models
    return latencies(engine, names, partial(time.sleep, IDLE - SETTLING))


def forget_a_hundred(address):
    with belated.Learner(address, defer_vacuum=True) as learner:
        started = time.monotonic()
        for number in range(100):
            time.sleep(max(started + number / 4 - time.monotonic(), 0))
            learner.forget(f"s{number}")


def erasures(address):
    with taught(address, 100_000) as learner:
        learner.status()
    with Engine(address) as engine:
        idle = quiet(engine, ["default"])
        busy = latencies(engine, ["default"], partial(apart, forget_a_hundred, address))
    compared("100 erasures by another process", idle, busy)


def page(address):
    """Time decisions over HTTP, while one visitor reloads the page's costliest view every 5 s."""

    def decisions(seconds):
        times, until = [], time.monotonic() + seconds
        while time.monotonic() < until:
            body = dict(BODIES[len(times) % len(BODIES)])
            times.append(
                client.post("/v1/learners/default/decisions", json=body).elapsed.total_seconds()
            )
        return {"default": times}

    def visit():
        for _ in range(4):
            httpx.get(
                f"{url}/?by=country&find=s7&try=1", timeout=60, trust_env=False
            ).raise_for_status()
            time.sleep(5)

    with taught(address, 100_000) as learner:
        learner.status()
    with (
        serving(address) as (_, url),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        decisions(IDLE)
        idle = decisions(20)
        with ThreadPoolExecutor(1) as pool:
            visiting, busy = pool.submit(visit), decisions(20)
        visiting.result()
    compared("The page", idle, busy)


def fill(address):
    with taught(address, 1_000_000, "large") as learner, taught(address, name="small"):
        learner.reward("d999999", 999_999_999)
        learner.status()


def million(address):
    apart(fill, address)
    with Engine(address, defer_vacuum=True) as engine:
        idle = quiet(engine, names := ["large", "small"])
        works = {
            "forget": lambda: engine.forget("large", "s999998"),
            "correct": lambda: engine.submit(
                "large", RewardEntry.of("d999999", Reward(value=1, replace=True))
            ),
            "change the window": lambda: engine.change("large", Change(window="14d")),
        }
        for what, work in works.items():
            started = time.monotonic()
            busy = latencies(engine, names, lambda work=work: (work(), engine.status("large")))
            compared(
                f"{what}, and a status, in {time.monotonic() - started - SETTLING:.1f} s",
                idle,
                busy,
            )
        started = time.monotonic()
        if engine.vacuum():
            size = Path(address).stat().st_size / 1e6
            print(f"  a VACUUM of {size:.0f} MB takes {time.monotonic() - started:.1f} s")


def horizon(address):
    times = []
    with belated.Learner(address, window="2s", horizon=100) as learner:
        for journey in range(30):
            for context in visitors(100, journey).to_dicts():
                started = time.perf_counter()
                made = learner.decide(ACTIONS, context, journey=f"j{journey}")
                times.append(time.perf_counter() - started)
                if made.action == ACTIONS[0]:
                    learner.reward(made.id, 1)
        for _ in range(1000):  # until every journey has closed, and been planned from
            time.sleep(0.01)
            started = time.perf_counter()
            learner.decide(ACTIONS, context)
            times.append(time.perf_counter() - started)
        steps = sum(one.informed for one in learner._engine._models._fits["default"].serving.models)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"  longest decision {1000 * max(times):.0f} ms; peak {peak:.0f} MB; {steps} steps learned"
    )


def crowd(address):
    """Each learner has 20 actions and 20 keys, which the status counts as 440 features."""
    rng, actions = np.random.default_rng(0), [f"a{number}" for number in range(20)]
    with serving(address) as (process, url), httpx.Client(timeout=120, trust_env=False) as client:
        for number in range(60):
            learner, ids = f"{url}/v1/learners/l{number}", [f"d{row}" for row in range(1000)]
            contexts = [{f"k{key}": rng.random() for key in range(20)} for _ in ids]
            client.put(learner, json={"window": "1h"}).raise_for_status()
            for route, body in (
                ("decision-batches", {"actions": actions, "contexts": contexts, "ids": ids}),
                ("reward-batches", {"rows": [{"id": id, "value": 1} for id in ids[::10]]}),
                ("decisions", {"actions": actions, "context": contexts[0]}),
            ):
                client.post(f"{learner}/{route}", json=body).raise_for_status()
            assert client.get(learner).json()["features"] == 440
        started = time.perf_counter()
        text, seconds = client.get(f"{url}/metrics").text, time.perf_counter() - started
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    [peak] = [int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")]
    shown, up = text.count("belated_decisions{"), "belated_database_up 1" in text
    print(f"  peak {peak:.0f} MB; a scrape takes {seconds:.2f} s, with {shown} learners; up: {up}")


TRIALS = {trial.__name__: trial for trial in (erasures, page, million, horizon, crowd)}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.live_stalls", description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"{', '.join(TRIALS)} (all)")
    parser.add_argument("--on", choices=["SQLite", "PostgreSQL"], help="(both)")
    given = parser.parse_args()
    with databases() as kinds:
        for kind in [given.on] if given.on else kinds:
            for name in given.trials or TRIALS:
                print(f"{kind}, {name}", flush=True)
                apart(TRIALS[name], kinds[kind]())


if __name__ == "__main__":
    main()
