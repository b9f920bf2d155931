"""A simulated shop's page of recommendations: three slots, filled from eight products.

The slots are far down the page, so a ranking counts only once the visitor has scrolled to them.
Lower slots get less attention, and clicks come some minutes later.
"""

import random
import tempfile

import belated

PRODUCTS = ["kettle", "lamp", "mug", "boots", "tent", "torch", "novel", "socks"]
BESTSELLERS = ["kettle", "novel", "socks"]
APPEAL = {  # the chance of a click in the first slot, which the learner is never told
    "home": {"lamp": 0.6, "mug": 0.45, "kettle": 0.35},
    "outdoors": {"tent": 0.6, "boots": 0.45, "torch": 0.35},
}
ATTENTION = [1.0, 0.7, 0.5]
ROUND = 100  # visits between reports


class Calendar:
    """The simulated time, in seconds since the epoch."""

    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


def chances(section, products):
    pairs = zip(products, ATTENTION, strict=True)
    return [APPEAL[section].get(product, 0.03) * attention for product, attention in pairs]


def trade(learner, calendar, visits=400):
    rng, clicks, quality = random.Random(0), [], 0.0
    for visit in range(1, visits + 1):
        calendar.now += 30
        section = rng.choice([*APPEAL])
        page = learner.rank(
            PRODUCTS, {"section": section}, slots=3, default=BESTSELLERS, deferred=True
        )
        shown = chances(section, page.actions)
        if rng.random() < 0.7:  # the visitor scrolls down
            learner.activate(page.id)
            for product, chance in zip(page.actions, shown, strict=True):
                if rng.random() < chance:
                    clicks.append((calendar.now + rng.uniform(0, 300), page.id, product))
        clicks.sort(reverse=True)
        while clicks and clicks[-1][0] <= calendar.now:
            at, id, product = clicks.pop()
            learner.reward(id, 1, action=product, at=at)

        quality += sum(shown) / sum(chances(section, APPEAL[section]))
        if visit % ROUND == 0:
            print(f"{visit:,} visits: lately {quality / ROUND:.0%} of the best page's clicks")
            quality = 0.0


def main():
    calendar = Calendar()
    with tempfile.TemporaryDirectory() as folder:
        learner = belated.Learner(f"{folder}/shop.db", "page", "10min", clock=calendar, seed=0)
        # With a service, and real time:
        # learner = belated.Client("http://127.0.0.1:8000", "page", "10min")
        with learner:
            trade(learner, calendar)


if __name__ == "__main__":
    main()
