"""`final` of deep-lpsvi under poisson:10: python -m benchmarks.deep [NAME...]

Each run is kept in --out as it ends, so the same command resumes. The problems need
pip install 'gymnasium[box2d,mujoco]' minatar
"""

import argparse
from pathlib import Path

import belated

SEA = "tests.episodic.worlds:deep_sea,size="
# The problem, its episodes and its seeds.
PROBLEMS = {
    "pendulum": ("Pendulum-v1", 100, 3),
    "late-pendulum": ("Pendulum-v1:observation_delay=3", 300, 3),
    "augmented-pendulum": ("Pendulum-v1:observation_delay=3,augment=true", 300, 3),
    "inverted": ("InvertedPendulum-v5", 350, 3),
    "lander": ("LunarLander-v3", 1000, 3),
    "acrobot": ("Acrobot-v1", 500, 3),
    "sea-12": (f"{SEA}12", 5000, 3),
    "sea-30": (f"{SEA}30", 5000, 3),
    "hopper": ("Hopper-v5", 600, 2),
    "breakout": ("tests.episodic.worlds:breakout", 4000, 2),
}
VARIANTS = {
    "default": "deep-lpsvi",
    "chains-only": "deep-lpsvi:draws=0",
    "draws-only": "deep-lpsvi:chains=1,temperature=0",
    "greedy": "deep-lpsvi:chains=1,temperature=0,draws=0",
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.deep", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(PROBLEMS)} (all)")
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="for the ablation")
    parser.add_argument("--out", type=Path, default=Path("results/deep"))
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in PROBLEMS]:
        parser.error(f"unknown problem {unknown[0]!r}; choose from {', '.join(PROBLEMS)}")
    for name in given.names or PROBLEMS:
        for variant in given.variant or ["default"]:
            problem, length, seeds = PROBLEMS[name]
            out, agent = given.out / f"{name}-{variant}", VARIANTS[variant]
            results = belated.run(problem, agent, "poisson:10", length, seeds, given.jobs, out=out)
            [row] = results.summary().to_dicts()
            print(
                f"{name:<20}{variant:<13}final {row['final']:<9.4g}{row['cpu_seconds']:4.0f} s "
                f"a run   by seed {[round(one, 2) for one in row['finals']]}",
                flush=True,
            )


if __name__ == "__main__":
    main()
