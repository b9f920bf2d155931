"""What the value iteration, its explorers and the models ask of any statistics.

Statistics have L layers: one for each step, or one that all steps share. Each kind is a named tuple
of arrays, whose fields are the stored format. The next state S stands for termination.
"""

from typing import NamedTuple, Protocol, Self

from belated.core.archive import Snapshot
from belated.core.arrays import Bools, Floats, Ints
from belated.episodic.scales import Scales
from belated.posterior.design import Design


class Regression(NamedTuple):
    """The least-squares problem of one step."""

    layer: int
    unit: float  # the size of a typical difference between values
    omega: Floats  # σ²Ω = ΦΦᵀ + σ²λI, as (d, d) or as a diagonal (d,)
    moment: Floats  # (d,) Φy
    squares: Floats  # (S·A,) Σy² of each pair; dense statistics keep only the total, in entry 0


class Statistics(Protocol):
    """The calls of a plan. All are compiled, so a kernel can make them."""

    def regress(self, layer: int, later: Floats, moment: Floats, squares: Floats) -> None:
        """Write Φy and Σy² for the targets y = r + later[s′], where `later` is (S + 1,)."""

    def value_unit(self, layer: int, scales: Scales) -> float:
        """Return the size of a typical difference between values, from which σ starts."""

    def precision(self, layer: int, scales: Scales, unit: float, omega: Floats) -> None:
        """Write σ²Ω = ΦΦᵀ + σ²λI."""

    def design(self, layer: int) -> Design | None:
        """Return ΦΦᵀ in sparse form, if `precision` leaves it out of a diagonal `omega`."""

    def predict(self, weights: Floats, values: Floats) -> None:
        """Write φᵀw for every pair."""

    def widths(self, factor: Floats, widths: Floats) -> None:
        """Write √(φᵀΩ⁻¹φ) for every pair, given the Cholesky factor of Ω."""

    def fit_sigma(
        self, regression: Regression, mean: Floats, sampled: bool, uniforms: Floats, sigma: Floats
    ) -> None:
        """Write every pair's σ, from the residuals of ŵ = `mean`.

        `sampled` says whether σ will scale posterior draws. `uniforms` has a draw for each state.
        """

    def mark_underexplored(self, layer: int, budget: float, marks: Bools) -> None:
        """Mark the pairs that have had too few tries to be worth less than the prior mean."""


class Sums(Statistics, Protocol):
    """Statistics that are exact sums over transitions between listed states."""

    def with_room(self, transitions: int) -> Self:
        """Return the statistics with room for that many more transitions."""

    def add(self, layers: Ints, pairs: Ints, rewards: Floats, successors: Ints) -> None:
        """Add transitions, for which there must be room. This is compiled too."""

    def grams(self) -> Floats:
        """Return each layer's ΦΦᵀ, as (L, d, d) or as diagonals (L, d)."""

    @classmethod
    def restore(cls, saved: Snapshot) -> Self:
        """Rebuild statistics from the dictionary that a saved agent holds."""
