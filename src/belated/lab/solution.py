"""`belated.solve`: the exact constants of a continuing problem."""

from dataclasses import dataclass
from typing import Any

from belated.continuing import arrivals, solver
from belated.continuing.problems.tabular import Tabular
from belated.core.arrays import Floats
from belated.core.errors import BelatedError
from belated.core.options import Seed, checked
from belated.delays.registry import make_delay
from belated.lab.specs.problems import make_problem


@dataclass(frozen=True)
class Solution:
    """What `solve` returns: the constants in Mondal and Aggarwal's regret bound.

    Attributes:
        gain: ρ*, the best long-run reward per step.
        bias: h for each state, with h(0) = 0.
        diameter: D, which is infinite if some state cannot reach another.
        spillover: d, in units of the largest reward. It is infinite if their Assumption 2 fails.
    """

    gain: float
    bias: Floats
    diameter: float
    spillover: float


@checked
def solve(problem: Any, delay: Any = "none", seed: Seed = 0) -> Solution:
    """Solve a continuing problem and return its `gain`, `bias`, `diameter` and `spillover`.

    Args:
        problem: A continuing problem, as `run` takes it.
        delay: The spec of the delay, which determines `spillover`.
        seed: A random problem is drawn as it is for the run with this seed.

    Raises:
        BelatedError: The problem is not a continuing one.

    Examples:
        >>> solution = solve("riverswim-continuing", "geometric:0.5")
        >>> round(solution.gain, 6), round(solution.spillover, 6)
        (0.875003, 2.0)
    """
    setting, made = make_problem(problem, seed)
    if not isinstance(made, Tabular):
        raise BelatedError(
            f"solve takes a continuing problem, and this one is {setting.name}; "
            "belated.run reports its optimum"
        )
    spillover = arrivals.spillover(make_delay(delay), made.arrival)
    return Solution(made.optimum, made.bias, solver.diameter(made.transitions), spillover)
