"""The agents of Kuang et al. A name gives what the slides state, and tuning chose the rest.

`belated reproduce tuning` repeats that choice.
"""

from typing import NamedTuple

from belated.display.figures import COLOURS


class Agent(NamedTuple):
    """A row of the paper's tables, and its line style in every figure."""

    name: str
    spec: str
    colour: str
    dashes: str = "-"


def _psvi(sigma: float, colour: str) -> Agent:
    spec = f"psvi:sigma={sigma},nu=1,ridge=0.01,samples=8"
    return Agent(f"Delayed-PSVI (σ = {sigma})", spec, colour)


PSVI, PSVI_02, PSVI_03 = _psvi(0.1, COLOURS[0]), _psvi(0.2, COLOURS[5]), _psvi(0.3, COLOURS[4])
LPSVI = Agent(
    "Delayed-LPSVI (c_η = 0.5)",
    "lpsvi:step_size=0.5,steps=20,temperature=0.01,ridge=0.0001,samples=8",
    COLOURS[1],
    "--",
)
PRINTED = Agent(  # shows what the chain's slow mixing costs without the default preconditioning
    "Delayed-LPSVI (chain as printed)", f"{LPSVI.spec},precondition=false", COLOURS[6], "--"
)
UCBVI = Agent("Delayed-UCBVI (c_β = 0.1)", "ucbvi:c_beta=0.1", COLOURS[3])
TUNED_UCBVI = Agent("Delayed-UCBVI (tuned)", "ucbvi:beta=0.3,ridge=0.000001", COLOURS[2], ":")
DEFAULT_PSVI = Agent("PSVI (defaults)", "psvi", COLOURS[6])
