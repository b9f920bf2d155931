"""What the continuing agents learn: python -m benchmarks.continuing_regret [PART...]"""

import argparse

import numpy as np
import polars as pl

import belated
from belated.continuing.problems.garnet import garnet
from belated.continuing.problems.riverswim import riverswim
from belated.continuing.problems.tabular import Tabular
from belated.core.cores import cores
from belated.delays.registry import make_delay
from belated.lab.runs.job import Job

STEPS = 10**6
ROWS = [
    *(("garnet", delay) for delay in ("none", "uniform:0,19", "constant:20", "constant:100")),
    *(("riverswim-continuing", delay) for delay in ("geometric:0.5", "constant:20")),
]
TUNING_SEEDS = range(100, 110)  # no other part uses them
RADIUS_SCALES = (1, 0.3, 0.15, 0.1, 0.07, 0.05, 0.03)
TUNED = "ducrl2:radius_scale=0.1"  # the best in `tuning`


def regret(problem, agent, delay, jobs, length=STEPS):
    return belated.run(problem, agent, delay, length, seeds=10, jobs=jobs).summary()["regret"][0]


def dpsrl(problem, delay, seeds, jobs):
    """Return each seed's regret, and its mean value over the last tenth of the run."""
    results = belated.run(problem, "dpsrl", delay, STEPS, seeds=seeds, jobs=jobs)
    last = results.curves().filter(pl.col("step") > 0.9 * STEPS)
    finals = last.group_by("seed").agg(pl.col("value").mean()).sort("seed")["value"]
    return results.summary()["regrets"][0].to_numpy(), finals.to_numpy()


def compare(jobs):
    """Print the regret of each agent, over 10 seeds."""
    for problem, delay in ROWS:
        total = f"{problem}:feedback=total"
        by_state = (regret(problem, agent, delay, jobs) for agent in ("ducrl2", TUNED, "dpsrl"))
        regrets, finals = dpsrl(total, delay, 50, jobs)
        optima = [belated.solve(total, seed=seed).gain for seed in range(50)]
        print(
            f"{problem}, {delay}. By state:",
            "ducrl2 {:,.0f}, tuned {:,.0f}, dpsrl {:,.0f}.".format(*by_state),
            f"One total: psrl {regret(total, 'psrl', delay, jobs):,.0f},",
            f"dpsrl {regrets[:10].mean():,.0f} (worst final of 50 {min(finals / optima) - 1:.1%})",
            flush=True,
        )
    short, long = (regret("garnet", "ducrl2", "geometric:0.5", jobs, n * STEPS) for n in (1, 10))
    print(f"garnet, geometric:0.5: ducrl2 {short:,.0f}, and {long / short:.2f} times that at 10⁷")
    print(f"garnet: random {regret('garnet', 'random', 'none', jobs):,.0f}")


def tuning(jobs):
    """Print `ducrl2`'s regret in each row of `compare` for each multiplier, on other seeds."""

    def one(problem, agent, delay, seed):
        trace = Job(problem, agent, make_delay(delay), STEPS, seed).run()
        return (trace.bests - trace.values).sum()

    for scale in RADIUS_SCALES:
        agent = f"ducrl2:radius_scale={scale}"
        means = [
            np.mean([one(p, agent, delay, seed) for seed in TUNING_SEEDS]) for p, delay in ROWS
        ]
        rows = ", ".join(f"{mean:,.0f}" for mean in means)
        print(f"{agent}: geometric mean {np.exp(np.log(means).mean()):,.0f} of {rows}", flush=True)


def moved(seed, offset=0, penalty=0, pair=0, river=False, feedback="total", arrival="spread"):
    """Return a problem with each reward at its mean plus an offset, and a penalty on one pair.

    `pair=None` takes the pairs in turn, by seed.
    """
    mdp = (riverswim() if river else garnet(seed=seed)).tables
    means = mdp.means.ravel() + offset
    means[seed % len(means) if pair is None else pair] -= penalty
    rewards = means.repeat(np.diff(mdp.rows))
    mdp = mdp._replace(means=means.reshape(mdp.means.shape), rewards=rewards, bernoulli=False)
    return Tabular(mdp, feedback=feedback, arrival=arrival)


def ranges(jobs):
    """Print how `dpsrl` fares with an offset or a penalty. `final` is measured from the offset."""
    late, lump = "constant:20", {"arrival": "lump"}
    for seeds, delay, change in [
        (50, late, {}),
        (50, late, {"offset": 100}),
        (50, late, {"penalty": 1000}),
        (10, late, {"offset": 5}),
        (10, late, {"offset": -10_000}),
        (10, late, {"offset": 100, "penalty": 1000, "pair": None}),
        (10, late, {"offset": 100, "feedback": "per-state"}),
        (10, late, {"penalty": 1000, "feedback": "per-state"}),
        (10, "geometric:0.1", {"offset": 100}),
        (10, "uniform:0,19", {"offset": 100} | lump),
        (10, late, {"offset": 100, "river": True}),
        (12, late, {"penalty": 1000, "pair": None, "river": True}),
    ]:
        regrets, finals = dpsrl(
            lambda seed, change=change: moved(seed, **change), delay, seeds, jobs
        )
        optima = np.array([moved(seed, **change).optimum for seed in range(seeds)])
        short = (optima - finals) / (optima - change.get("offset", 0))
        print(
            f"{delay}, {change}: regret {regrets.mean():,.0f}, final {short.mean():.1%} short,",
            f"at worst {short.max():.1%}, by over 5% in {(short > 0.05).sum()} of {seeds} seeds",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compare, tuning, ranges)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--jobs", type=int, default=cores())
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(parts)}")
    for name in options.parts or parts:
        parts[name](options.jobs)
