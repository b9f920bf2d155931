"""Write generated_shop_log.csv. No real shop or customer is in it.

A shop sends one of four emails, at random, to each customer who leaves a full basket. The coupon
sells soonest, but free shipping sells most, and the coupon's discount comes off each order.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

START, DAYS, ROWS = datetime(2025, 1, 1), 180, 3000
# The chance of an order, its median delay in days, and its median value.
EMAILS = {
    "reminder": (0.06, 2.0, 60),
    "coupon": (0.11, 1.0, 48),
    "free shipping": (0.17, 8.0, 55),
    "reviews": (0.07, 4.0, 60),
}


def rows(rng):
    for sent in np.sort(rng.uniform(0, DAYS, ROWS)):
        email = rng.choice(list(EMAILS))
        chance, delay, value = EMAILS[email]
        ordered = sent + delay * rng.lognormal(sigma=0.8)
        if rng.random() < chance and ordered < DAYS:
            yield email, stamp(sent), stamp(ordered), f"{value * rng.lognormal(sigma=0.4):.2f}"
        else:
            yield email, stamp(sent), "", ""


def stamp(day):
    return f"{START + timedelta(day):%Y-%m-%d %H:%M}"


if __name__ == "__main__":
    with Path(__file__).with_name("generated_shop_log.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["email", "sent_at", "ordered_at", "order_value"])
        writer.writerows(rows(np.random.default_rng(0)))
