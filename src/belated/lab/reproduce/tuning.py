"""The options that the slides of Kuang et al. leave out, chosen on seeds that no table reports."""

from collections.abc import Mapping

from belated.core.specs import Spec
from belated.lab.reproduce.agents import PRINTED, PSVI, TUNED_UCBVI, Agent
from belated.lab.reproduce.finding import Entry, Finding, Table, verdict
from belated.lab.study.sweeps import Grid, spelt, with_options
from belated.lab.study.tuning import tune

PROBLEMS, DELAY = ["synthetic:actions=20", "synthetic:actions=100"], "poisson:50"
SEEDS = range(100, 120)  # a setting that sticks on one seed in ten can look best on five
LENGTH = 600  # the good settings have all but stopped losing by then
GRIDS: dict[Agent, Grid] = {
    PSVI: {"nu": [1, 2, 4, 8], "ridge": [1, 0.01], "samples": [2, 8]},
    PRINTED: {"temperature": [0.01, 0.04, 0.16, 0.64], "ridge": [0.01, 1e-4], "samples": [2, 8]},
    TUNED_UCBVI: {"beta": [0.03, 0.1, 0.3, 1], "ridge": [1, 0.01, 1e-4, 1e-6]},
}


def run(
    jobs: int, seeds: range = SEEDS, length: int = LENGTH, grids: Mapping[Agent, Grid] = GRIDS
) -> Finding:
    """Tune each agent with the same budget, and compare the winner with the setting in use."""
    tables, agrees = [], []
    for agent, grid in grids.items():
        used = Spec.parse(agent.spec)
        stated = {key: value for key, value in used.options.items() if key not in grid}
        spec = with_options(Spec.parse(used.name), stated)
        tuned = tune(PROBLEMS, spec, grid, DELAY, length, seeds, jobs)
        agrees.append(used.options == stated | tuned.best)
        entries = [
            Entry(f"{used.name}:{row['setting']}", column, row[column])
            for row in tuned.table.to_dicts()
            for column in ("score", "regret")
        ]
        caption = (
            f"{agent.name}: the mean regret of each setting in {length:,} episodes under {DELAY}, "
            f"on seeds {seeds[0]} to {seeds[-1]}. The best is {spelt(tuned.best)}."
        )
        tables.append(Table(caption, entries))
    return Finding(tables, [verdict("The other experiments use the best setting", agrees)], {})
