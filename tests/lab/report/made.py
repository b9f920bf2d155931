"""Cells whose numbers are known."""

from dataclasses import replace

import numpy as np

from belated.lab.runs.cell import Cell
from belated.lab.runs.trace import Trace

NAMES = ["_hidden", "<script>alert(1)</script>", "$x^$ 5% & \\a", "=1+1", "智能 агент", "../../up"]
TUNING = {
    "grid": {"noise": [0.1, 1], "step_size": ["<b>", "5%"]},
    "chosen": {"noise": 0.1, "step_size": "<b>"},
    "seeds": [100, 101, 102],
    "length": 1600,
    "settings": 4,
    "runs": 24,
    "cpu_seconds": 12.3,
    "criterion": "regret",
    "problems": ["p", "q"],
    "delays": ["d"],
}


def cell(agent="a", regrets=(1, 2, 3), *, problem="p", delay="d", delays=(5,), exact=True):
    """Ten episodes, each worth at most 10. `regrets` may be a dict by seed."""
    by_seed = regrets if isinstance(regrets, dict) else dict(enumerate(regrets))
    delays = np.array(delays, float)
    arrived = delays[np.isfinite(delays)]
    traces = [
        Trace(
            seed=seed,
            ends=np.arange(1, 11),
            values=np.full(10, 10 - regret / 10),
            bests=np.full(10, 10.0) if exact else None,
            seconds=0.02,
            realised_regret=None,
            delays=delays,
            mean_delay=arrived.mean() if len(arrived) else None,
        )
        for seed, regret in by_seed.items()
    ]
    return Cell(problem, agent, delay, "episode", tuple(traces), {"noise": "<i>"})


def scored(agent, problem, finals, *, delay="d", cpu=0.01):
    """A cell with no optimum and these values of `final`, which may be a dict by seed."""
    by_seed = finals if isinstance(finals, dict) else dict(enumerate(finals))
    made = cell(agent, by_seed, problem=problem, delay=delay, exact=False)
    traces = [
        replace(one, values=np.full(10, float(by_seed[one.seed])), cpu_seconds=cpu)
        for one in made.traces
    ]
    return replace(made, traces=tuple(traces))
