"""A study as one HTML page, with figures and tables for a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from belated.core.files import StrPath
from belated.lab.report import aggregates, gallery, page, seeds, suite, tables
from belated.lab.report.destination import Destination
from belated.lab.report.outline import outline
from belated.lab.report.tuning import tuning
from belated.lab.runs.cell import Cell


def write(
    cells: Sequence[Cell],
    path: StrPath,
    *,
    facts: Mapping[str, str],
    failures: Sequence[str] = (),
) -> Path:
    """Write the report in place of any earlier one, and return the path of its page.

    Args:
        cells: What was run. A cell may lack some seeds, or all.
        path: A page, ending in `.html`, whose other files go in a folder named after it; or a
            folder for `report.html` and the other files.
        facts: Where the numbers came from, such as the libraries' versions.
        failures: A line for each run that failed or is missing.
    """
    problems = outline(cells)
    destination = Destination.at(path)
    across, tuned = suite.across(problems), tuning(problems)
    figures = gallery.draw(problems, across.suites)
    files = tables.files(problems, tuned.notes) | aggregates.files(across, tuned.notes)
    files |= seeds.files(across.scales) | tuned.files() | figures.files()
    text = page.render(problems, across, tuned, figures, files, facts, failures)
    destination.replace(text, files)
    return destination.page
