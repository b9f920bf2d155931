"""One problem, agent and delay, over all seeds: one row of a summary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from belated.core.arrays import Floats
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
        """The half-width of the 95% interval of `final`, or None for one seed."""
        return half_width([trace.final for trace in self.traces])

    @property
    def cpu_seconds(self) -> float | None:
        """The mean CPU time of a run, or None if any run was stored without it."""
        times = [trace.cpu_seconds for trace in self.traces if trace.cpu_seconds is not None]
        return fmean(times) if len(times) == len(self.traces) else None

    def row(self) -> dict[str, Any]:
        """Return the summary's row. The optimum and the regrets are None if they are unknown."""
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
            "final_ci": self.final_ci,
            "finals": [trace.final for trace in self.traces],
            "cpu_seconds": self.cpu_seconds,
        } | ({"realised_regret": fmean(realised)} if realised else {})

    def failed(self) -> list[str]:
        """Return a line for each cause of failure, with the seeds that it affected."""
        return self._lines(self.failures.items())

    def warned(self) -> list[str]:
        """Return a line for each warning that a run gave, with the seeds that gave it."""
        return self._lines((one.seed, text) for one in self.traces for text in one.warnings)

    def _lines(self, causes: Iterable[tuple[int, str]]) -> list[str]:
        seeds = defaultdict[str, list[int]](list)
        for seed, cause in causes:
            seeds[cause].append(seed)
        return [
            f"{self.agent} on {self.problem} with delay {self.delay}, {_seeds(affected)}: {cause}"
            for cause, affected in seeds.items()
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


def shared_finals(cells: Sequence[Cell]) -> Floats:
    """Return `final` with shape (seeds, cells), for the seeds that finished in every cell."""
    finals = [{trace.seed: trace.final for trace in cell.traces} for cell in cells]
    seeds = [seed for seed in finals[0] if all(seed in its for its in finals)]
    return np.array([[its[seed] for its in finals] for seed in seeds]).reshape(-1, len(cells))


def tunings(cells: Sequence[Cell]) -> dict[str, dict[str, str]]:
    """Return the tuning record of each agent that has one, in words."""
    records = {cell.agent: cell.tuning for cell in cells if cell.tuning is not None}
    return {agent: _in_words(record) for agent, record in records.items()}


def _in_words(tuning: dict[str, Any]) -> dict[str, str]:
    grid = [f"{name} in {{{', '.join(map(str, its))}}}" for name, its in tuning["grid"].items()]
    budget = f"{_count(tuning['settings'], 'setting')} in {_count(tuning['runs'], 'run')}"
    if tuning["length"] is not None:
        budget += f" of length {tuning['length']:,}"
    if (seconds := tuning["cpu_seconds"]) is not None:
        budget += f", {seconds:{',.1f' if seconds >= 1 else '.2g'}} CPU seconds"
    return {
        "options": ", ".join(tuning["grid"]),
        "grid": "; ".join(grid),
        "chosen": ", ".join(f"{name}={value}" for name, value in tuning["chosen"].items()),
        "criterion": "lowest regret" if tuning["criterion"] == "regret" else "highest final",
        "budget": budget,
        "seeds": _seed_range(tuning["seeds"]),
        "problems": "; ".join(tuning["problems"]),
        "delays": "; ".join(tuning["delays"]),
    }


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _seed_range(seeds: list[int]) -> str:
    if len(seeds) > 1 and seeds == list(range(seeds[0], seeds[0] + len(seeds))):
        return f"seeds {seeds[0]}-{seeds[-1]}"
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"


def _seeds(seeds: list[int]) -> str:
    more = f" and {len(seeds) - _SEEDS_NAMED:,} more" if len(seeds) > _SEEDS_NAMED else ""
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds[:_SEEDS_NAMED]))}{more}"
