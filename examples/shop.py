"""A simulated shop that asks `belated serve` which offer to make. Run it, and open the address.

Which offer sells best depends on the visitor's country and on the price. Purchases come seconds
after the offer, and some after the window. A tenth of the visitors get the shop's old rule.
"""

import argparse
import heapq
import http.client
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path

OFFERS = ["coupon", "free-shipping", "instalments", "nothing"]
COUNTRIES = ["DE", "FR", "US"]
OLD_RULE = "coupon"
LEARNER = "/v1/learners/offers"
VISITS_A_SECOND = 100
REPORT_EVERY = 5  # seconds


def chance(offer, country, cents):
    """Return the chance of a purchase, which the learner is never told."""
    return {
        "coupon": 0.35 if country == "DE" else 0.1,
        "free-shipping": 0.35 if country == "FR" else 0.18,
        "instalments": 0.6 * cents / 20_000 - 0.01,
        "nothing": 0.08,
    }[offer]


@contextmanager
def service(database, port):
    """Start the service, and yield the address that it listens on."""
    command = [sys.executable, "-m", "belated", "serve", database, "--port", str(port)]
    # In a session of its own, so that it outlives Ctrl-C for long enough to give the lift.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            for line in process.stderr:
                if line.startswith("Listening on"):
                    threading.Thread(target=sys.stderr.writelines, args=[process.stderr]).start()
                    yield line.split()[-1]
                    return
                print(line, end="", file=sys.stderr)
            sys.exit(process.wait())
        finally:
            process.terminate()
            process.wait()


def call(connection, method, path, body=None):
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("BELATED_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    connection.request(method, LEARNER + path, body and json.dumps(body), headers)
    answer = connection.getresponse()
    content = json.load(answer)
    if answer.status >= 400:
        sys.exit(f"Error: {content['message']}")
    return content


def trade(connection, seconds, window):
    call(connection, "PUT", "", {"window": window, "holdout": 0.1})
    rng, run = random.Random(0), int(time.time())
    purchases = []  # a heap of (when, decision)
    best = deque(maxlen=VISITS_A_SECOND * REPORT_EVERY)
    visits, started = 0, time.monotonic()
    while (now := time.monotonic() - started) < seconds:
        country, cents = rng.choice(COUNTRIES), rng.randrange(500, 20_000)
        context = {"country": country, "price_cents": cents}
        asked = {"actions": OFFERS, "context": context, "default": OLD_RULE}
        asked |= {"id": f"visit-{run}-{visits}", "subject": f"customer-{rng.randrange(50_000)}"}
        decision = call(connection, "POST", "/decisions", asked)

        chances = {offer: chance(offer, country, cents) for offer in OFFERS}
        if rng.random() < chances[decision["action"]]:
            delay = rng.lognormvariate(math.log(window / 6), 1)
            heapq.heappush(purchases, (now + delay, decision["id"]))
        while purchases and purchases[0][0] <= now:
            _, bought = heapq.heappop(purchases)
            call(connection, "POST", f"/decisions/{bought}/rewards", {"value": 1})

        visits += 1
        best.append(decision["action"] == max(chances, key=chances.get))
        if visits % best.maxlen == 0:
            print(f"{visits:,} visits; lately {sum(best) / len(best):.0%} got their best offer")
        time.sleep(max(0, 1 / VISITS_A_SECOND - (time.monotonic() - started - now)))


def print_lift(address):
    lift = call(http.client.HTTPConnection(address), "GET", "")["lift"]
    if lift and lift["low"] is not None:
        interval = f"{lift['low']:+.3f} to {lift['high']:+.3f}"
        print(
            f"Lift over the old rule: {lift['lift']:+.3f} a visit ({interval}): {lift['verdict']}"
        )
    else:
        print("Lift over the old rule: too few visits to tell")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=math.inf, help="default: until Ctrl-C")
    parser.add_argument("--window", type=float, default=20, help="in seconds; default: 20")
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")
    parser.add_argument("--database", help="default: a temporary file")
    options = parser.parse_args()
    for name in {"SIGTERM", "SIGHUP"} & {*dir(signal)}:  # so that the service is stopped too
        signal.signal(getattr(signal, name), signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        service(options.database or str(Path(folder, "shop.db")), options.port) as url,
    ):
        print(f"Watch it learn at {url}/ and stop with Ctrl-C", flush=True)
        address = url.removeprefix("http://")
        with suppress(KeyboardInterrupt):
            trade(http.client.HTTPConnection(address), options.seconds, options.window)
        print_lift(address)


if __name__ == "__main__":
    main()
