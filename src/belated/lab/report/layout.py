"""A table for a paper, in which a fact that rows share is stated once and takes no column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Texts = dict[str, str]  # a row's entries, by column

# A column whose name starts like this stays, even if its rows agree.
_RESULTS = (
    *("regret", "final", "seconds", "cpu_seconds", "difference", "better"),
    *("iqm", "above", "probability"),
)
_MISSING = "–"
_HEADINGS = {"iqm": "IQM", "cpu_seconds": "CPU seconds"}


@dataclass(frozen=True)
class Block:
    """Rows, under the facts that set them apart from other blocks."""

    facts: Texts
    rows: Sequence[Texts]


@dataclass(frozen=True)
class Layout:
    """Blocks, and the facts of every row. `columns` says of each whether it holds numbers."""

    columns: Mapping[str, bool]
    blocks: Sequence[Block]
    facts: Texts


def arrange(problems: Sequence[Sequence[Texts]], columns: Mapping[str, bool]) -> Layout:
    """Lay out each problem's rows. A column with no entry at all is dropped."""
    rows = [row for its in problems for row in its]
    if not rows:
        return Layout(columns, [], {})
    groups = _groups(problems)
    keys = [key for key in columns if any(row[key] != _MISSING for row in rows)]
    kept = [key for key in keys if key.startswith(_RESULTS)]
    kept += ["agent", "versus"] * (len(rows) == 1)
    of_all = [key for key in keys if key not in kept and _agree(rows, key)]
    of_block = [
        key
        for key in keys
        if key not in (*kept, *of_all) and all(_agree(group, key) for group in groups)
    ]
    return Layout(
        {key: columns[key] for key in keys if key not in (*of_all, *of_block)},
        [Block(_facts(group[0], of_block), group) for group in groups],
        _facts(rows[0], of_all),
    )


def listed(rows: Sequence[Texts], columns: Mapping[str, bool]) -> Layout:
    """Lay out rows as they are, with every column."""
    return Layout(columns, [Block({}, rows)], {})


def heading(key: str) -> str:
    """Return the heading of a column."""
    return _HEADINGS.get(key, key.replace("_", " "))


def _groups(problems: Sequence[Sequence[Texts]]) -> list[Sequence[Texts]]:
    """Group by problem and delay, or more coarsely if that leaves every row alone."""
    by_problem = [rows for rows in problems if rows]
    by_delay: list[Sequence[Texts]] = [
        [row for row in rows if row["delay"] == delay]
        for rows in by_problem
        for delay in dict.fromkeys(row["delay"] for row in rows)
    ]
    for groups in by_delay, by_problem:
        if any(len(group) > 1 for group in groups):
            return groups
    return [[row for rows in problems for row in rows]]


def _agree(rows: Sequence[Texts], key: str) -> bool:
    return len({row[key] for row in rows}) == 1


def _facts(row: Texts, keys: Sequence[str]) -> Texts:
    return {key: row[key] for key in keys if row[key] != _MISSING}
