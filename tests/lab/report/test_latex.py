import re

import pytest

from belated.lab.report import latex, tables
from belated.lab.report.latex import Block, Layout
from belated.lab.report.outline import group_by_problem
from tests.lab.report.made import cell

LONG = "package.agents:Langevin,sigma=0.1,learning_rate=0.001,chains=16,steps="


def written(*cells, name="summary"):
    return tables.files(group_by_problem(cells))[f"{name}.tex"].decode()


def header(text):
    return re.search(r"\\toprule\n(.*) \\\\", text)[1].split(" & ")


def paragraphs(text):
    return re.findall(r"\\strut (.*?)\\strut", re.sub(r"\\(allowbreak|penalty500)\{\}", "", text))


def plain(columns, *rows):
    rows = [dict(zip(columns, row, strict=True)) for row in rows]
    return latex.table(Layout(columns, [Block({}, rows)], {}), "")


def test_what_rows_share_is_stated_once_and_takes_no_column():
    text = written(*(cell(a, delay=f"d{n}", delays=(n,)) for a in "ab" for n in (2, 7)))
    assert header(text) == ["agent", "regret", "final", "seconds"]
    assert paragraphs(text) == [
        "Delay d2; mean delay 2.000",
        "Delay d7; mean delay 7.000",
        r"Means over seeds, with 95\% intervals. "
        r"Problem p; length 10; seeds 3; optimum 10.00; lost 0\%.",
    ]
    assert r"a & $2.0 \pm 2.5$ & $9.80 \pm 0.25$ & $0.02000$ \\" in text


@pytest.mark.parametrize(
    ("cells", "start"),
    [
        ([cell()], ["agent", "regret"]),
        ([cell(delay="x"), cell(delay="y")], ["delay", "regret"]),
        ([cell(problem="x"), cell(problem="y")], ["problem", "regret"]),
        ([cell("a"), cell("b", (1, 2))], ["agent", "seeds", "regret"]),
        ([cell("a", exact=False), cell("b", exact=False)], ["agent"]),
    ],
)
def test_a_column_stays_if_it_tells_rows_apart(cells, start):
    assert header(written(*cells)) == [*start, "final", "seconds"]


def test_an_undecided_pair_is_called_unclear():
    text = written(cell("a"), cell("b", (3, 0, 4)), name="differences")
    assert r"b & a & $0.3 \pm 5.2$ & unclear \\" in text


def test_long_names_wrap_whole_in_what_the_numbers_leave_of_the_line():
    text = written(cell(LONG + "1"), cell("W" * 70))
    assert paragraphs(text)[:2] == [LONG.replace("_", r"\_") + "1", "W" * 70]
    assert r"\parbox[t]{\dimexpr(\linewidth-" in text
    assert r"W\penalty500{}W" in text


def test_columns_that_cannot_fit_are_named_below_the_table():
    text = written(cell("a", (1e11, 3e11)), cell("b", (1, 2), delays=(9,)))
    assert header(text)[:3] == ["agent", "regret", "final"]
    assert "seconds" not in header(text)
    assert "Left out to fit: seconds" in paragraphs(text)[-1]


@pytest.mark.parametrize(("name", "rows", "long"), [("a", 30, 0), ("a", 41, 1), (LONG, 30, 1)])
def test_a_table_taller_than_a_page_can_break(name, rows, long):
    text = written(*(cell(f"{name}{number}") for number in range(rows)))
    assert (text.count(r"\begin{longtable}"), text.count("booktabs,longtable")) == (long, long)


@pytest.mark.parametrize(
    ("name", "number", "line"),
    [
        ("$a_b$ 5% & #", "-1,200 ± 3", r"\$a\_b\$ 5\% \& \# & $-1{,}200 \pm 3$ \\"),
        (r"\input{x}", "1.5e-07", r"\textbackslash{}input\{x\} & $1.5\times10^{-7}$ \\"),
        ("[a]--<", "–", r"{[}a]-{}-\textless{} & -- \\"),
    ],
)
def test_names_stay_text_and_numbers_are_maths(name, number, line):
    assert line in plain({"name": False, "gain": True}, [name, number]).splitlines()


def test_a_shared_name_stays_text_and_a_foreign_letter_has_a_fallback():
    text = written(cell(problem=r"\input{智}%"))
    assert r"Problem \textbackslash{}input\{智\}\%;" in paragraphs(text)[-1]
    assert "{[U+667A]}" in text
