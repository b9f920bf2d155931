"""Which of an agent's settings did best, over several problems and delays."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import numpy as np
import polars as pl

from belated.core.errors import BelatedError, quote
from belated.display.warning import warn
from belated.lab.runs.cell import Cell

Criterion = Literal["regret", "final"]


def ranked(
    label: str, settings: Sequence[Sequence[Cell]], criterion: Criterion | None
) -> tuple[pl.DataFrame, Criterion]:
    """Return each setting's `place` and means, best first, and the criterion that ranked them.

    On each problem and delay, a setting scores its lead over the worst, as a share of the largest
    lead plus the width of a typical interval. So neither a problem's units nor its noise give it a
    larger vote. A setting with a failed run has no row.
    """
    places = [at for at, cells in enumerate(settings) if not any(one.failures for one in cells)]
    if not places:
        raise BelatedError(f"every setting of {quote(label)} had a failed run; see the warning")
    rows = [[cell.row() for cell in settings[place]] for place in places]
    unknown = [row["problem"] for row in rows[0] if row["regret"] is None]
    if unknown and criterion == "regret":
        raise BelatedError(f'regret is unknown on {quote(unknown[0])}; tune by criterion="final"')
    criterion = criterion or ("final" if unknown else "regret")
    merits, margins = np.stack([_merits(settings[place], criterion) for place in places], axis=1)
    leads = merits - merits.min(axis=0)
    if len(places) > 1 and not leads.any():
        warn(f"all settings of {label} did alike, so the first is kept; try longer runs")
    scale = leads.max(axis=0) + 2 * np.median(margins, axis=0)
    table = {
        "place": places,
        "score": (leads / np.where(scale > 0, scale, 1)).mean(axis=1),
        "final": [fmean(row["final"] for row in its) for its in rows],
        "regret": [None if unknown else fmean(row["regret"] for row in its) for its in rows],
    }
    frame = pl.DataFrame(table, schema_overrides={"regret": pl.Float64})
    return frame.sort("score", descending=True, maintain_order=True), criterion


def is_clearly_better(first: Sequence[Cell], second: Sequence[Cell], criterion: Criterion) -> bool:
    """Return whether more of the first's intervals lie wholly above the second's than below."""
    if any(cell.failures for cell in first):
        return False
    (ours, our_margins), (theirs, margins) = _merits(first, criterion), _merits(second, criterion)
    is_clear = abs(ours - theirs) > our_margins + margins
    return bool(np.sign(ours - theirs) @ is_clear > 0)


def _merits(cells: Sequence[Cell], criterion: Criterion) -> np.ndarray:
    """Return two rows: the cells' means, signed so that more is better, and their margins."""
    sign, rows = 1 if criterion == "final" else -1, [cell.row() for cell in cells]
    return np.array([(sign * row[criterion], row[f"{criterion}_ci"] or 0.0) for row in rows]).T
