"""The experiments by name."""

from collections.abc import Callable

from belated.core.errors import BelatedError, quote, suggest
from belated.lab.reproduce import convergence, delay_cost, ducrl2, returns, tuning
from belated.lab.reproduce.finding import Finding

Experiment = Callable[[int], Finding]  # takes the number of processes

EXPERIMENTS: dict[str, Experiment] = {
    "returns": returns.run,
    "convergence": convergence.run,
    "delay-cost": delay_cost.run,
    "ducrl2": ducrl2.run,
    "tuning": tuning.run,
}


def choose(name: str | None) -> dict[str, Experiment]:
    """Return the experiment with this name, or with no name all of them."""
    if name is None:
        return EXPERIMENTS
    if name not in EXPERIMENTS:
        raise BelatedError(
            f"unknown experiment {quote(name)};{suggest(name, EXPERIMENTS)} "
            f"name one of {', '.join(EXPERIMENTS)}, or none to run them all"
        )
    return {name: EXPERIMENTS[name]}
