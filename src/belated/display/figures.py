"""What all figures share: colours, bands, and saving."""

import io
import os
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from belated.core.errors import BelatedError
from belated.core.files import StrPath, atomically
from belated.core.intervals import half_width
from belated.core.options import checked

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"]
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a name does not start maths
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}
DASHES = ["-", "--", "-.", ":"]
_FORMATS = (".png", ".pdf", ".svg")
_TRUETYPE = 42  # publishers refuse Matplotlib's default, Type 3


@checked
def check_path(path: StrPath) -> None:
    """Refuse a path that a figure could not be saved to."""
    folder = Path(path).parent
    writable = os.access(folder, os.W_OK) and folder.is_dir()
    if Path(path).suffix.lower() not in _FORMATS or not writable:
        raise BelatedError(
            f"cannot save a figure as {str(path)!r}; name a {', '.join(_FORMATS)} file, "
            "in a folder that exists and is writable"
        )


def save(figure: Figure, path: StrPath) -> None:
    """Write a figure in the format that its name asks for."""
    check_path(path)
    with atomically(path) as file:
        file.write(encode(figure, Path(path).suffix[1:].lower()))


def encode(figure: Figure, kind: str) -> bytes:
    """Return a figure as "png", "pdf" or "svg". A PDF has no date, so its bytes repeat."""
    file = io.BytesIO()
    with mpl.rc_context({"pdf.fonttype": _TRUETYPE}):
        figure.savefig(file, format=kind, metadata={"CreationDate": None} if kind == "pdf" else {})
    return file.getvalue()


def band(
    axes: Axes, x: ArrayLike, curves: Any, color: str, shade: float = 0.15, **style: Any
) -> None:
    """Draw the mean of the seeds' curves, inside its 95% band."""
    mean, half = np.mean(curves, axis=0), half_width(curves)
    if half is not None:
        axes.fill_between(x, mean - half, mean + half, color=color, alpha=shade, linewidth=0)
    axes.plot(x, mean, color=color, **style)
