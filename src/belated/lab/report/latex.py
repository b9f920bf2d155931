"""Tables for LaTeX, which fit the line of a default `article`, and keep every name as text.

`arrange` lays a table out, so that a fact that rows share is stated once and takes no column.
`table` writes the layout. Widths are in ems of Computer Modern at `\\small`, and are generous.
"""

import math
import re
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

_LINE = 37.0  # 345 pt
_COLUMN = 0.65  # of that line, in a two-column paper
_GAP = 1.0  # between columns, at the least
_NARROWEST_NAME = 6.0
_LINES_ON_A_PAGE = 40  # a table with more is set as a long one, which can break across pages
# The columns to leave out of a table that is too wide, first to last.
_DROPPABLE = ("seconds", "cpu_seconds", "optimum", "length", "mean_delay", "lost", "measure")
_WIDTHS = (
    dict.fromkeys(" ,.:;!'|ijl", 0.34)
    | dict.fromkeys("0123456789-()[]acefgorstz", 0.51)
    | dict.fromkeys("bdhknpquvxy_", 0.57)
    | dict.fromkeys("ABCDEFGHIJKLNOPQRSTUVXYZw=+<>", 0.8)
)
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"{{{letter}}}" for letter in "[*"}  # after \\, they would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "–": r"\textendash{}",
    }
)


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


def unarranged(rows: Sequence[Texts], columns: Mapping[str, bool]) -> Layout:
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


def table(layout: Layout, legend: str) -> str:
    """Return a booktabs table as wide as the line, with `legend` and the shared facts below it."""
    rows = [row for block in layout.blocks for row in block.rows]
    widths = _column_widths(layout.columns, rows)
    boxes = _wrapped_columns(layout.columns, widths)
    notes = [legend, *([_facts_text(layout.facts) + "."] if layout.facts else [])]
    if dropped := [heading(key) for key in layout.columns if key not in widths]:
        notes.append(f"Left out to fit: {', '.join(dropped)}.")

    def entry(key: str, text: str) -> str:
        if layout.columns[key]:
            return _number(text)
        return _paragraph(text, *boxes[key]) if key in boxes else _text(text)

    def across(text: str, font: str) -> str:
        """Span the table. The box has no width of its own, or it would widen the last column."""
        box = _paragraph(text, _LINE, r"\linewidth")
        return rf"\multicolumn{{{len(widths)}}}{{@{{}}l@{{}}}}{{\rlap{{{font}{box}}}}} \\"

    body, height = [], sum(_lines(note, _LINE) for note in notes)
    for place, block in enumerate(layout.blocks):
        if block.facts:
            body += [r"\addlinespace"] * (place > 0)
            body.append(across(_facts_text(block.facts), r"\itshape") + "*")
            height += _lines(_facts_text(block.facts), _LINE) + 1
        for row in block.rows:
            body.append(" & ".join(entry(key, row[key]) for key in widths) + r" \\")
            height += max((_lines(row[key], room) for key, (room, _) in boxes.items()), default=1)
    body += [r"\bottomrule", r"\addlinespace[2pt]", across(" ".join(notes), r"\footnotesize")]

    long = height > _LINES_ON_A_PAGE
    aligned = "".join("r" if layout.columns[key] else "l" for key in widths)
    preamble = rf"{{@{{\extracolsep{{\fill}}}}{aligned}@{{}}}}"
    lines = [
        rf"% Needs \usepackage{{booktabs{',longtable' * long}}}.",
        *map(_fallback, sorted(set(re.findall(r"[^\x00-\x7f]", "".join(body))))),
        rf"\begingroup\small\setlength\tabcolsep{{{_GAP / 2}em}}%",
        rf"\setlength\LTleft{{0pt}}\setlength\LTright{{0pt}}\begin{{longtable}}{preamble}"
        if long
        else rf"\noindent\begin{{tabular*}}{{\linewidth}}{preamble}",
        r"\toprule",
        " & ".join(map(heading, widths)) + r" \\",
        r"\midrule" + r"\endhead" * long,
        *body,
        rf"\end{{{'longtable' if long else 'tabular*'}}}\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _column_widths(columns: Mapping[str, bool], rows: Sequence[Texts]) -> dict[str, float]:
    """Return the unwrapped width of each column that there is room for."""
    widths = {key: max(map(_width, [heading(key), *(row[key] for row in rows)])) for key in columns}
    for droppable in _DROPPABLE:
        least = [its if columns[key] else min(its, _NARROWEST_NAME) for key, its in widths.items()]
        if sum(least) + _GAP * (len(least) - 1) > _LINE:
            widths.pop(droppable, None)
    return widths


def _wrapped_columns(
    columns: Mapping[str, bool], widths: Mapping[str, float]
) -> dict[str, tuple[float, str]]:
    """Share what the other columns leave among the names that must wrap.

    Returns each such column's width: in ems, and as a length that follows the document's line.
    """
    names = sorted((key for key in widths if not columns[key]), key=widths.__getitem__)
    taken = sum(widths[key] for key in widths if columns[key]) + _GAP * (len(widths) - 1)
    while names and widths[names[0]] <= (_LINE - taken) / len(names):
        taken += widths[names.pop(0)]
    length = rf"\dimexpr(\linewidth-{taken:.1f}em)/{len(names)}\relax"
    return {key: (max((_LINE - taken) / len(names), 1), length) for key in names}


def _width(text: str) -> float:
    """Estimate a text's width in ems. A non-ASCII letter may be printed as `[U+667A]`."""
    text = re.sub(r"(?<=\d)e(?=[+-]\d)", "x 10", text)  # as `_number` sets an exponent
    return sum(_WIDTHS.get(one, 1.03 if one.isascii() or one in "±–" else 5.0) for one in text)


def _lines(text: str, room: float) -> int:
    """Count the lines of wrapped text, which leaves about a fifth of each unused."""
    return 1 if _width(text) <= room else math.ceil(_width(text) / room / 0.8)


def _facts_text(facts: Texts) -> str:
    text = "; ".join(f"{heading(key)} {fact}" for key, fact in facts.items())
    return text[0].upper() + text[1:]


def _paragraph(text: str, room: float, width: str) -> str:
    """Wrap text at spaces and a spec's punctuation, and inside a word that is too long."""
    words = [
        r"\penalty500{}".join(map(_text, word)) if _width(word) > room * _COLUMN else _text(word)
        for word in re.split(r"(?<=[ ,:=/_])(?=[^ ,])|(?<=\.)(?=[A-Za-z])", text)
    ]
    wrapped = "".join(word + r"\allowbreak{}" * (word[-1:] != " ") for word in words[:-1])
    return rf"\parbox[t]{{{width}}}{{\raggedright\strut {wrapped}{words[-1]}\strut}}"


def _text(name: str) -> str:
    return re.sub(r"([-,])(?=\1)", r"\1{}", name.translate(_ESCAPES))  # -- and ,, are ligatures


def _number(text: str) -> str:
    if text == "–":
        return "--"
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    text = re.sub(r",(?=\d)", "{,}", text).replace(" [", r"\ [")
    return "$" + text.replace("±", r"\pm").replace("%", r"\%") + "$"


def _fallback(letter: str) -> str:
    """Return a line that makes pdfLaTeX print a letter's code point, and not stop, if unknown."""
    command = rf"\csname u8:\detokenize{{{letter}}}\endcsname"
    return rf"\expandafter\providecommand{command}{{[U+{ord(letter):04X}]}}%"
