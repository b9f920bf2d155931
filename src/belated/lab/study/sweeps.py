"""Every combination of some options' values, as sweeps and tuning try them."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from belated.core.specs import Spec

Grid = Mapping[str, Sequence[Any]]


def combinations(grid: Grid) -> list[dict[str, Any]]:
    """Return each way to choose one value for every option."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def with_options(spec: Spec, options: Mapping[str, Any]) -> str:
    """Return a spec that also sets these options.

    >>> with_options(Spec.parse("lpsvi:steps=3"), {"warm_start": False, "nu": 0.5})
    'lpsvi:steps=3,warm_start=false,nu=0.5'
    """
    if not options:
        return spec.text
    start = f"{spec.text.strip()}," if spec.values or spec.options else f"{spec.name}:"
    return start + spelt(options)


def spelt(options: Mapping[str, Any]) -> str:
    """Return options as a spec writes them."""
    return ",".join(
        f"{key}={str(value).lower() if isinstance(value, bool | None) else value}"
        for key, value in options.items()
    )


def fits_a_spec(value: Any) -> bool:
    """Return whether a spec can hold a value."""
    return isinstance(value, int | float | None) or (isinstance(value, str) and "," not in value)
