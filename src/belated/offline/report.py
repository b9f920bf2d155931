"""The report that an evaluation or a rehearsal returns, and the text that the two share."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.history.estimates import COVERED
from belated.history.log import Log
from belated.history.spans import span
from belated.tables.dates import written

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = Mapping[str, Callable[[], "Figure"]]  # by file name; the first is the main one

_WIDTH = 100  # characters in a line of text


class Report:
    """The report that `belated.evaluate` or `belated.rehearse` returns.

    It prints as the command does.

    Attributes:
        conclusion: The verdict, in a few sentences.
        warnings: A sentence for each reason to doubt the estimates.
    """

    def __init__(self, text: str, content: dict[str, Any], figures: Callable[[], Figures]) -> None:
        self._text, self._content, self._figures = text, content, figures
        self.conclusion: str = content["conclusion"]
        self.warnings: list[str] = content["warnings"]

    def __repr__(self) -> str:
        return self._text

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command's `--json` prints."""
        return self._content

    def summary(self) -> pl.DataFrame:
        """Return a Polars frame with a row for each policy.

        An evaluation's columns are `policy`; `value`, `low` and `high`, per decision; `gain`,
        `gain_low` and `gain_high`, over the logged policy; `effective_rows`; and `judged`, which
        is false for a policy with no verdict. A rehearsal's are `policy`, `value`, `value_ci`,
        `gain` and `gain_ci`: totals over the log, each with half the width of its 95% interval.
        """
        return pl.DataFrame(self._content["policies"], infer_schema_length=None)

    def plot(self, path: StrPath | None = None) -> "Figure":
        """Return the main Matplotlib figure, which shows the policies with their intervals.

        Args:
            path: A `.png`, `.pdf` or `.svg` file in which to save the figure.
        """
        return _drawn(next(iter(self._figures().values())), path)


def save_figures(report: Report, folder: StrPath) -> list[Path]:
    """Write every figure as a PNG into a folder, made if need be, and return their paths."""
    make_folder(folder)
    paths = {Path(folder, name): draw for name, draw in report._figures().items()}
    for path, draw in paths.items():
        _drawn(draw, path)
    return sorted(paths)


def _drawn(draw: Callable[[], "Figure"], path: StrPath | None) -> "Figure":
    import matplotlib as mpl  # slow to import

    from belated.display.figures import STYLE, save

    with mpl.rc_context(STYLE):
        figure = draw()
        if path is not None:
            save(figure, path)
    return figure


def make_folder(folder: StrPath | None) -> None:
    """Make the figures' folder, if one is given, so that a bad one fails before the work."""
    if folder is None:
        return
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BelatedError(
            f"cannot make the folder {str(folder)!r} ({error.strerror}); give --out another"
        ) from None


def reading_notes(log: Log, proposed: float | None) -> Iterator[str]:
    """Yield sentences on the rows that were used, the proposed window and the context."""
    taken = "" if log.as_of is None else f", as of {written(log.as_of)}"
    accounted = len(log.decisions) + sum(one.total for one in log.skipped.values())
    if log.separate or accounted < log.rows:
        yield f"Found {len(log.decisions):,} decisions and {len(log.outcomes):,} outcomes{taken}."
    else:
        yield f"Used {len(log.decisions):,} of {log.rows:,} rows{taken}."
    yield from (rows.sentence(reason) for reason, rows in log.skipped.items())
    if proposed:
        yield (
            f"Proposed a window of {span(proposed)}, by which {COVERED:.0%} of outcomes have come. "
            "--window sets another."
        )
    if kinds := log.kinds:
        yield f"Read context {', '.join(f'{quote(key)} as {kind}' for key, kind in kinds.items())}."
    if log.has_amounts and "value" not in log.outcomes:
        yield "Some decisions have several outcomes, and each adds 1 to the value."


def paragraphs(texts: Iterable[str]) -> str:
    """Return the texts wrapped for a terminal, each starting on a new line."""
    return "\n".join(
        textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        for text in texts
    )
