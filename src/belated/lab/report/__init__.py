"""A study as one HTML page, with figures and tables for a paper."""

import base64
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from belated.core.files import StrPath
from belated.core.pages import templates
from belated.lab.report import aggregates, gallery, suite, tables
from belated.lab.report.destination import Destination
from belated.lab.report.gallery import MOST_PER_KIND, Gallery
from belated.lab.report.latex import heading
from belated.lab.report.outline import Problem, group_by_problem, grouped
from belated.lab.report.pairs import MAX_PAIRED, findings
from belated.lab.report.suite import CrossProblem
from belated.lab.report.tuning import Tuning, describe_tuning
from belated.lab.runs.cell import Cell

_FINDINGS_SHOWN = 6  # about a screenful; the rest are in a collapsed section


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
    problems = group_by_problem(cells)
    destination = Destination.at(path)
    across, tuned = suite.across(problems), describe_tuning(problems)
    figures = gallery.draw(problems, across.suites)
    files = tables.files(problems, tuned.notes) | aggregates.files(across, tuned.notes)
    files |= tables.runs_file(across.scales) | tuned.files() | figures.files()
    text = _page(problems, across, tuned, figures, files, facts, failures)
    destination.replace(text, files)
    return destination.page


def _page(
    problems: Sequence[Problem],
    across: CrossProblem,
    tuned: Tuning,
    figures: Gallery,
    files: Mapping[str, bytes],
    facts: Mapping[str, str],
    failures: Sequence[str],
) -> bytes:
    """Return the page, which embeds the files that it links to so that it can be sent alone."""
    pages = templates("belated.lab.report")
    pages.filters["base64"] = lambda contents: base64.b64encode(contents).decode()
    pages.filters["heading"] = heading
    cells = [cell for problem in problems for cell in problem.cells]
    text = pages.get_template("page.html").render(
        problems=problems,
        gallery=figures,
        tables=tables,
        across=across,
        aggregates=aggregates,
        tuning=tuned,
        finals=tables.final_texts,
        files=files,
        findings=findings(problems),
        findings_shown=_FINDINGS_SHOWN,
        written=f"{datetime.now(UTC):%Y-%m-%d at %H:%M} UTC",
        facts=facts,
        failures=failures,
        runs=sum(len(cell.traces) for cell in cells),
        delays={cell.delay for cell in cells},
        options={
            agent: grouped(its, _options)
            for agent, its in grouped(cells, lambda cell: cell.agent).items()
        },
        most_figures=MOST_PER_KIND,
        most_paired=MAX_PAIRED,
    )
    return text.encode(errors="backslashreplace")


def _options(cell: Cell) -> str:
    return ", ".join(f"{name}={value}" for name, value in cell.options.items())
