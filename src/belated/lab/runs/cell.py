"""One problem, agent and delay, over all seeds: one row of a summary."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from belated.core.intervals import half_width
from belated.display.table import Estimate, estimates
from belated.lab.runs.trace import Trace

_SEEDS_NAMED = 5


@dataclass(frozen=True)
class Cell:
    """The specs as typed, and one trace for each seed that has been run."""

    problem: str
    agent: str
    delay: str
    unit: str
    traces: tuple[Trace, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # the agent's, resolved
    failures: dict[int, str] = field(default_factory=dict)  # why a seed has no trace
    # How `tune` picked the agent's options, as plain JSON. All cells of an agent share it.
    tuning: dict[str, Any] | None = None

    @property
    def final_ci(self) -> Any:
        """Half of the 95% interval of `final`, or None for one seed."""
        return half_width([trace.final for trace in self.traces])

    def row(self) -> dict[str, Any]:
        """Return the summary's row. What needs the optimum is None without it."""
        optima = [trace.optimum for trace in self.traces if trace.optimum is not None]
        regrets = [float(trace.regret[-1]) for trace in self.traces if trace.regret is not None]
        exact = len(optima) == len(self.traces)
        realised = [one.realised_regret for one in self.traces if one.realised_regret is not None]
        return {
            "problem": self.problem,
            "agent": self.agent,
            "delay": self.delay,
            "length": int(self.traces[0].ends[-1]),
            "seeds": len(self.traces),
            "optimum": fmean(optima) if exact else None,
            "final": fmean(trace.final for trace in self.traces),
            "regret": fmean(regrets) if exact else None,
            "regret_ci": half_width(regrets) if exact else None,
            "regrets": regrets if exact else None,
            "seconds": fmean(trace.seconds for trace in self.traces),
        } | ({"realised_regret": fmean(realised)} if realised else {})

    def failed(self) -> list[str]:
        """Return a line for each cause of failure, with the seeds that it struck."""
        seeds = defaultdict[str, list[int]](list)
        for seed, cause in self.failures.items():
            seeds[cause].append(seed)
        return [
            f"{self.agent} on {self.problem} with delay {self.delay}, {_seeds(struck)}: {cause}"
            for cause, struck in seeds.items()
        ]


def scores(cells: Sequence[Cell]) -> list[dict[str, str]]:
    """Return each cell's `optimum`, `final` and `regret` as text, rounded to be read together."""
    rows = [cell.row() for cell in cells]
    values: list[Estimate] = [(row["optimum"], None) for row in rows]
    values += [(row["final"], cell.final_ci) for row, cell in zip(rows, cells, strict=True)]
    texts = estimates(values)
    regrets = estimates([(row["regret"], row["regret_ci"]) for row in rows])
    return [
        {"optimum": texts[place], "final": texts[len(rows) + place], "regret": regret}
        for place, regret in enumerate(regrets)
    ]


def _seeds(seeds: list[int]) -> str:
    more = f" and {len(seeds) - _SEEDS_NAMED:,} more" if len(seeds) > _SEEDS_NAMED else ""
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds[:_SEEDS_NAMED]))}{more}"
