"""The report's page, which needs no other file and no script."""

import base64
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from belated.core.pages import templates
from belated.lab.report import aggregates, seeds, tables
from belated.lab.report.findings import findings
from belated.lab.report.gallery import MOST_OF_A_KIND, Gallery
from belated.lab.report.layout import heading
from belated.lab.report.outline import Problem, grouped
from belated.lab.report.pairs import MOST_PAIRED
from belated.lab.report.suite import Across
from belated.lab.report.tuning import Tuning
from belated.lab.runs.cell import Cell

_FINDINGS_SHOWN = 6  # about a screen of them: the rest unfold


def render(
    problems: Sequence[Problem],
    across: Across,
    tuning: Tuning,
    gallery: Gallery,
    files: Mapping[str, bytes],
    facts: Mapping[str, str],
    failures: Sequence[str],
) -> bytes:
    """Return the page. It holds each of `files` that it links to, so it can be sent alone."""
    pages = templates("belated.lab.report")
    pages.filters["base64"] = lambda contents: base64.b64encode(contents).decode()
    pages.filters["heading"] = heading
    cells = [cell for problem in problems for cell in problem.cells]
    text = pages.get_template("page.html").render(
        problems=problems,
        gallery=gallery,
        tables=tables,
        across=across,
        aggregates=aggregates,
        tuning=tuning,
        finals=seeds.finals,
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
        most_figures=MOST_OF_A_KIND,
        most_paired=MOST_PAIRED,
    )
    return text.encode(errors="backslashreplace")


def _options(cell: Cell) -> str:
    return ", ".join(f"{name}={value}" for name, value in cell.options.items())
