"""What the bandit agents learn at their defaults: python -m benchmarks.bandit_regret"""

import belated
from belated.core.cores import cores

JOBS = cores()
SCENARIOS = [f"conversions:{name}" for name in ("shared-delay", "slow-winner", "late-arrivals")]
RULES = [f"pslb:pending={rule}" for rule in ("wait", "zero", "model")]

if __name__ == "__main__":
    results = belated.run(SCENARIOS, RULES, length=50_000, seeds=20, jobs=JOBS)
    wait, zero, model = results.summary()["regret"].to_numpy().reshape(3, 3).sum(axis=0)
    print(f"{results}\nmodel has {model / wait:.2f} of wait's regret, {model / zero:.2f} of zero's")
    for problem in ("linear-bandit", "linear-bandit:shared=false"):
        print(belated.run(problem, ["pslb", "linucb"], "poisson:50", 10_000, 10, JOBS), flush=True)
