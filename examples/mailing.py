"""A simulated shop's weekly mailing, which learns from a feed of orders.

The feed knows customers and not decisions. It comes out of order, repeats itself, and has refunds.
The coupon brings the most orders, but it earns its cost only from customers who have lapsed.
"""

import random
import tempfile

import polars as pl

import belated

DAY = 86_400
MAILS = [{"id": "coupon", "cost": 6.0}, {"id": "new-arrivals", "cost": 0.1}, "nothing"]
CHANCES = {  # of an order, which the learner is never told
    "regular": {"coupon": 0.35, "new-arrivals": 0.3, "nothing": 0.15},
    "lapsed": {"coupon": 0.35, "new-arrivals": 0.06, "nothing": 0.04},
}
CUSTOMERS = pl.DataFrame(
    {"customer": [f"c{n}" for n in range(2000)], "kind": ["regular", "lapsed"] * 1000}
)


class Calendar:
    """The simulated time, in seconds since the epoch."""

    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


def orders_after(mailing, week, sent_at, rng):
    """Return the week's feed. An order's number is its key, so a repeat counts once."""
    orders = [
        {"subject": customer, "key": f"order-{week}-{customer}", "value": rng.randrange(30, 50)}
        | {"at": sent_at + rng.uniform(0.1, 5) * DAY}
        for customer, kind, mail in mailing.select("customer", "kind", "action").rows()
        if rng.random() < CHANCES[kind][mail]
    ]
    feed = orders + orders[:10]
    rng.shuffle(feed)
    refund = orders[0] | {"value": 0, "replace": True, "at": sent_at + 6 * DAY}
    return [*feed, refund]


def trade(learner, calendar, weeks=4):
    rng = random.Random(0)
    for week in range(1, weeks + 1):
        chosen = learner.decide_many(
            MAILS,
            CUSTOMERS.select("kind"),
            ids=f"week-{week}-" + CUSTOMERS["customer"],  # so a job that crashes can run again
            subjects=CUSTOMERS["customer"],
        )
        mailing = CUSTOMERS.hstack(chosen)
        feed = orders_after(mailing, week, calendar.now, rng)
        calendar.now += 7 * DAY
        statuses = learner.reward_many(feed)
        coupons = mailing.filter(action="coupon")["kind"].to_list()
        print(
            f"Week {week}: coupons to {coupons.count('lapsed')} lapsed customers and "
            f"{coupons.count('regular')} regulars; {statuses.count('counted')} rewards counted, "
            f"{statuses.count('duplicate')} repeated"
        )


def main():
    calendar = Calendar()
    with tempfile.TemporaryDirectory() as folder:
        learner = belated.Learner(f"{folder}/shop.db", "mail", "6d", clock=calendar, seed=0)
        # With a service, and real time:
        # learner = belated.Client("http://127.0.0.1:8000", "mail", "6d")
        with learner:
            trade(learner, calendar)


if __name__ == "__main__":
    main()
