"""Write generated_shop_log.csv. No real shop or customer is in it.

A shop sends one of four emails, at random, to each customer who leaves a full basket. The coupon
sells soonest, and its discount comes off each order. Free shipping sells most, except in Germany,
where the coupon does. Returning customers buy more whatever they get, and the device means nothing.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

START, DAYS, ROWS = datetime(2025, 1, 1), 180, 8000
COLUMNS = "country", "device", "visits", "email", "sent_at", "ordered_at", "order_value"
# The chance of an order, its median delay in days, and its median value.
EMAILS = {
    "reminder": (0.06, 2.0, 60),
    "coupon": (0.08, 1.0, 48),
    "free shipping": (0.17, 8.0, 55),
    "reviews": (0.07, 4.0, 60),
}
IN_GERMANY = {"coupon": 0.2, "free shipping": 0.08}


def rows(rng):
    for sent in np.sort(rng.uniform(0, DAYS, ROWS)):
        email = rng.choice(list(EMAILS))
        country, device = rng.choice(["DE", "FR", "UK"]), rng.choice(["phone", "desktop"])
        visits = rng.geometric(0.4)
        chance, delay, value = EMAILS[email]
        chance = IN_GERMANY.get(email, chance) if country == "DE" else chance
        chance *= 1.2 if visits > 1 else 0.7
        row = country, device, visits, email, stamp(sent)
        ordered = sent + delay * rng.lognormal(sigma=0.8)
        if rng.random() < chance and ordered < DAYS:
            yield *row, stamp(ordered), f"{value * rng.lognormal(sigma=0.4):.2f}"
        else:
            yield *row, "", ""


def stamp(day):
    return f"{START + timedelta(day):%Y-%m-%d %H:%M}"


if __name__ == "__main__":
    with Path(__file__).with_name("generated_shop_log.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows(rows(np.random.default_rng(0)))
