"""What an experiment returns, and how that is printed, drawn and saved."""

import tempfile
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import matplotlib as mpl
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belated.core.errors import BelatedError
from belated.core.files import atomically
from belated.core.intervals import half_width
from belated.display.figures import STYLE, save
from belated.display.table import estimate, estimates, render

_WIDTH = 100  # columns of prose


@dataclass(frozen=True)
class Entry:
    """One cell of a table."""

    row: str
    column: str
    ours: float
    paper: float | None = None
    interval: float | None = None  # half of the 95% interval
    at_least: bool = False  # the run ended before the true value was known

    @classmethod
    def mean(
        cls, row: str, column: str, samples: Sequence[float], paper: float | None = None
    ) -> Self:
        """Return the entry for the mean over seeds."""
        return cls(row, column, fmean(samples), paper, half_width(samples))

    def __str__(self) -> str:
        return self.text(estimate(self.ours, self.interval))

    def text(self, rounded: str) -> str:
        """Return the cell's text, given our mean and its interval as the table rounds them."""
        if isinstance(self.ours, int):
            ours = f"{self.ours:,}"
        elif self.at_least:
            ours = f"≥ {estimate(self.ours)}"
        else:
            ours = rounded
        return ours if self.paper is None else f"{ours} [{self.paper:.4g}]"


@dataclass(frozen=True)
class Table:
    """Entries under a caption. Rows and columns come in the order of their first entries."""

    caption: str
    entries: Sequence[Entry]

    def __str__(self) -> str:
        means = estimates([(entry.ours, entry.interval) for entry in self.entries])
        cells = {
            (entry.row, entry.column): entry.text(mean)
            for entry, mean in zip(self.entries, means, strict=True)
        }
        rows = dict.fromkeys(entry.row for entry in self.entries)
        columns = dict.fromkeys(entry.column for entry in self.entries)
        body = [[row, *(cells.get((row, column), "") for column in columns)] for row in rows]
        return f"{textwrap.fill(self.caption, _WIDTH)}\n\n{render(['', *columns], body, left=1)}"


@dataclass(frozen=True)
class Finding:
    """An experiment's tables, its verdicts on the paper's claims, and its figures by file name."""

    tables: Sequence[Table]
    verdicts: Sequence[str]
    figures: Mapping[str, Figure]

    @property
    def entries(self) -> list[Entry]:
        """The entries of every table."""
        return [entry for table in self.tables for entry in table.entries]

    def records(self, name: str) -> list[dict[str, Any]]:
        """Return what `--json` prints."""
        keys = ("row", "column", "ours", "paper")
        return [{"name": name} | {key: getattr(one, key) for key in keys} for one in self.entries]

    def __str__(self) -> str:
        wrap = textwrap.TextWrapper(_WIDTH, initial_indent="- ", subsequent_indent="  ").fill
        return "\n\n".join([*map(str, self.tables), "\n".join(map(wrap, self.verdicts))])


def verdict(claim: str, cases: Iterable[bool], detail: str = "") -> str:
    """Say in how many of the cases tested a claim holds.

    >>> verdict("More is better", [True, False, False], "It depends.")
    'More is better: holds in only 1 of 3. It depends.'
    """
    outcomes = list(cases)
    held, count = sum(outcomes), len(outcomes)
    word = "holds in" if held == count else "holds in only" if held else "does not hold,"
    return f"{claim}: {word} {held} of {count}. {detail}".rstrip()


def span(values: Iterable[float], style: str = ".2f") -> str:
    """Write the range of some numbers.

    >>> span([0.5, 2, 1]), span([1.001, 1.002])
    ('0.50 to 2.00', '1.00')
    """
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(ordered[end], style) for end in (0, -1)))


@contextmanager
def panels(titles: Sequence[str]) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a row of titled panels, and afterwards put one legend under them all."""
    with mpl.rc_context(STYLE | {"lines.linewidth": 1.4}):
        figure = Figure((max(4.0 * len(titles), 7.5), 4.0), dpi=150, layout="constrained")
        row = [
            figure.add_subplot(1, len(titles), place, title=title)
            for place, title in enumerate(titles, 1)
        ]
        yield figure, row
        named: dict[str, Any] = {}
        for axes in row:
            lines, names = axes.get_legend_handles_labels()
            named |= zip(names, lines, strict=True)
        if named:
            figure.legend(named.values(), named, loc="outside lower center", ncols=3, frameon=False)


def prepare_folder(folder: Path) -> None:
    """Make the folder, and refuse one that cannot be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BelatedError(
            f"cannot write to the folder {str(folder)!r} ({error.strerror or error}); "
            "give --out a folder that is writable, or that can be made"
        ) from None


def write_files(folder: Path, name: str, finding: Finding) -> None:
    """Write an experiment's numbers as CSV and its figures as PNG and PDF, replacing old ones."""
    numbers = pl.DataFrame(finding.records(name), infer_schema_length=None).with_columns(
        interval=pl.Series([entry.interval for entry in finding.entries], dtype=pl.Float64)
    )
    with atomically(folder / f"{name}.csv") as file:
        file.write(numbers.write_csv(include_bom=True).encode())  # or Excel garbles the Greek
    for stem, figure in finding.figures.items():
        for suffix in ("png", "pdf"):
            save(figure, folder / f"{stem}.{suffix}")
