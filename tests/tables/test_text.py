"""Text files as people save them give the clean file's table, or a message that says why not."""

import bz2
import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated.core.errors import BelatedError
from belated.tables import formats, header, read_sheet, text

CLEAN = "city,wait_time\nKöln,3\nOslo,12.5\nRome,1500\n"
WAITS = [3, 12.5, 1500]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.strip(),
    "padded": CLEAN.replace(",", " , "),
    "quoted after a space": '"city", "wait_time"\n"Köln", "3"\n"Oslo", "12.5"\n"Rome", "1,500"\n',
    "other spelling": CLEAN.replace("wait_time", " Wait Time "),
    "title": "Waits, by city\n\n" + CLEAN,
    "title with a year": "Waits in May, 2024\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded title": "Waits,\n" + CLEAN,
    "export details": "Report,Waits\nRows:,3\n\n" + CLEAN,
    "comments": "# made by, me\n" + CLEAN + "# the end\n",
    "empty rows": "\n" + CLEAN.replace("3\n", "3\n\n  \n,\n") + ",,,\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("3\n", "3,,,\n"),
    "repeated header": CLEAN.replace("Rome", "\ufeffcity,wait_time\nRome"),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
}


@pytest.mark.parametrize("wanted", [(), ("city", "wait_time")])
@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, form, wanted):
    sheet = read(SAVED[form], *wanted)
    assert len(sheet.names) == 2
    assert sheet.column("city").to_list() == ["Köln", "Oslo", "Rome"]
    assert sheet.numbers("wait_time").to_list() == WAITS


@pytest.mark.parametrize(
    "above", ["", "wait\n", "# wait\n", "Waits\n\nwait\n", "Waits in May, 2024\nwait\n"]
)
@pytest.mark.parametrize("cells", ["3\n12.5\n1500\n", "3\n12,5\n1500\n", "3,\n12.5,\n1500,\n"])
def test_one_column_needs_no_header_and_may_have_a_title(read, above, cells):
    sheet = read(above + cells)
    assert [sheet.numbers(name).to_list() for name in sheet.names] == [WAITS]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1,234 2.5", [1234, 2.5]),
        ("1,234 2,5", [1.234, 2.5]),
        ("1.234 0.125", [1.234, 0.125]),
        ("1.234 1.234.567", [1234, 1234567]),
        ("1\u00a0234,5 1'000", [1234.5, 1000]),
        ("12,34,567 −2 +.5 1E3", [1234567, -2, 0.5, 1000]),
        ("1 NA n/a NULL #N/A", [1, None, None, None, None]),
    ],
)
def test_a_column_settles_its_own_decimal_mark(read, cells, numbers):
    assert read("x\n" + cells.replace(" ", "\n")).numbers("x").to_list() == numbers


@pytest.mark.parametrize(
    ("content", "number"),
    [("x;y\n1.234;2,5", 1234), ("x;y\n1.234;2.5", 1.234), ("x,y\n1.234,2", 1.234)],
)
def test_the_rest_of_the_file_settles_a_mark_that_the_column_leaves_open(read, content, number):
    assert read(content, "x").numbers("x").to_list() == [number]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\n7\n1.234\n", r"row 3.*'1.234' could mean 1.234 or 1234"),
        ("x;y\n1,234;7\n", r"row 2.*'1,234' could mean 1.234 or 1234"),
        ("x\n1.5\n2,5\n", r"row 3.*'2,5' has a decimal comma, but row 2"),
        ("Title\n\ny,x\na,1\n\nb,soon\n", r"row 6, column 'x': 'soon' is not a number"),
        ("x\nabout 3\n4\n", r"row 2.*'about 3' is not a number"),
        ("y,x\na,1\nb,2\nTotal,3\n", r"row 4: 'Total' looks like a summary"),
        ("x,y\n1,a\n3,b\n2,Mean\n", r"row 4: 'Mean' looks like a summary"),
        ("y,x\na,1\nb,2,5\nc,3\n", r"row 3: '5' lies beyond"),
        ("y,x\na,1\nb,2,,,5\nc,3\n", r"row 3: .*5' lies beyond"),
        ('y,x\na,1\n"b,2\nc,3\n', r"row 3: a quotation mark"),
        ("12,5\n3,2\n", "has no header"),
        ("y,xx\na,1\n", r"no column 'x'; did you mean 'xx'\? its columns are 'y', 'xx'"),
        ("x,x\n1,2\n", "2 columns that 'x' could mean"),
        ("", "is empty"),
        ("\ufeff \n\n", "is empty"),
        (bz2.compress(CLEAN.encode() * 99), "is binary"),
        (bytes(100), "is binary"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        pytest.param("x" * 200_000, "too long", id="one long line"),
        pytest.param("x," * 3000, "more than 2,000 columns", id="one wide row"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(read, content, message):
    with pytest.raises(BelatedError, match=message):
        read(content).numbers("x")


def test_a_category_that_recurs_is_not_a_summary(read):
    assert len(read("rating,x\naverage,1\ngood,2\naverage,3\n")) == 3


def test_a_value_is_not_mistaken_for_a_wanted_name(read):
    with pytest.raises(BelatedError, match="no column 'Oslo'"):
        read(CLEAN, "Oslo")


def test_only_the_wanted_columns_are_kept(read):
    assert read(CLEAN, "WAIT TIME").names == ("wait_time",)


def test_a_path_must_name_a_file(tmp_path):
    with pytest.raises(BelatedError, match="is a folder"):
        read_sheet(tmp_path)
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(BelatedError, match="there is no file"):
        read_sheet(tmp_path / "*.csv")


def test_a_file_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(header, "MAX_ROWS", 2)
    with pytest.raises(BelatedError, match="more than 2 rows"):
        read(CLEAN)
    monkeypatch.setattr(formats, "MAX_BYTES", 9)
    with pytest.raises(BelatedError, match="more than 9 bytes"):
        read(CLEAN)


@pytest.mark.parametrize("size", [1, 7, 16, 1000])
def test_block_edges_change_neither_cells_nor_row_numbers(read, monkeypatch, size):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", size)
    sheet = read('note,x\n5" tv,1\n\n"two\n""lines""",2\n7" tv,3\n')
    assert sheet.column("note").to_list() == ['5" tv', 'two\n"lines"', '7" tv']
    assert sheet.rows.to_list() == [2, 4, 5]


def test_a_windows_character_far_down_the_file_is_decoded(read):
    sheet = read(("city,x\n" + "Oslo,1\n" * 200_000 + "Köln,2\n").encode("cp1252"))
    assert (len(sheet), sheet.column("city")[-1]) == (200_001, "Köln")


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    rows=st.lists(
        st.tuples(st.text('abé ,;|\t\n"', max_size=6), st.integers(-(10**9), 10**9)),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_written_table_reads_back(tmp_path_factory, rows, separator, marks, ending, encoding):
    out, local = io.StringIO(), str.maketrans(",.", marks)
    writer = csv.writer(out, delimiter=separator, lineterminator=ending)
    writer.writerow(["note", "x"])
    writer.writerows((note, f"{cents / 100:,.2f}".translate(local)) for note, cents in rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(out.getvalue().encode(encoding))
    sheet = read_sheet(path)
    assert sheet.column("note").to_list() == [note.strip() or None for note, _ in rows]
    assert sheet.numbers("x").to_list() == [cents / 100 for _, cents in rows]


@pytest.mark.parametrize(
    ("text", "kind"),
    [("<table>\n<tr><th>a</th></tr>", "HTML"), ('[\n {"a": 1}]', "JSON")],
)
def test_markup_and_json_are_named_and_not_taken_for_columns(tmp_path, text, kind):
    (tmp_path / "log.xls").write_text(text)
    with pytest.raises(BelatedError, match=f"holds {kind}"):
        read_sheet(tmp_path / "log.xls", ["a"])


SPACED = {
    "single": "time status arm\n10 1 A\n7.5 0 B\n",
    "aligned": "  time  status arm\n    10       1   A  \n\n   7.5       0   B\n",
    "R": '"time" "status" "arm"\n"1" 10 1 "A"\n"2" 7.5 0 "B"\n',
    "R, unquoted": "time status arm\n1 10 1 A\n2 7.5 0 B\n",
    "R, with decimal commas": '"time" "status" "arm"\n10 1 "A"\n7,5 0 "B"\n',
    "pandas": " time status arm\n0 10 1 A\n1 7.5 0 B\n",
    "title and comments": "Trial\n\ntime status arm\n10 1 A\n# a note\n7.5 0 B\n",
}


@pytest.mark.parametrize("wanted", [(), ("time", "arm")])
@pytest.mark.parametrize("form", SPACED)
def test_columns_may_be_set_apart_by_spaces(read, form, wanted):
    sheet = read(SPACED[form], *wanted)
    assert sheet.numbers("time").to_list() == [10, 7.5]
    assert sheet.column("arm").to_list() == ["A", "B"]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ('"x" "y"\n"1" "a \\"b\\", c" 1\n"2" NA 2\n', ['a "b", c', "NA"]),
        ("w x y\n1  3\n4 5 \n", [None, "5"]),
        ("Waits of May 2024\nx y\n1 2\n", ["1"]),
        ("# x y\n1.0e+00 2\n", ["1.0e+00"]),
        ("x y\na|b 1\nc 2\n", ["a|b", "c"]),
    ],
)
def test_spaced_cells_may_be_quoted_or_blank(read, content, cells):
    assert read(content, "x").column("x").to_list() == cells


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x y z\n1 2 3\n4 6\n", "row 3: only 2 of 3 cells"),
        ("x at y\n1 2024-01-01 10:00 A\n2 2024-01-02 11:00 B\n", "row 2: 'A' lies beyond"),
        ("xx y\n1 2\n", "did you mean 'xx'"),
    ],
)
def test_spaced_cells_are_never_shifted_into_another_column(read, content, message):
    with pytest.raises(BelatedError, match=message):
        read(content, "x")


@pytest.mark.parametrize(
    "lines",
    [
        ["wait time", "1 234", "2 500"],
        ["wait time", "3 days", "4 days"],
        ["decided at", "2024-01-01 10:00", "2024-01-02 11:00"],
        ["full name", "Ann Lee", "Bo Chen"],
    ],
)
def test_one_column_may_hold_spaces(read, lines):
    for wanted in [(), lines[:1]]:
        assert read("\n".join(lines), *wanted).column(lines[0]).to_list() == lines[1:]


def test_the_first_rows_of_the_other_columns_are_kept_in_step(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 4)
    monkeypatch.setattr("belated.tables.sheet._SAMPLE_CELLS", 4)
    sheet = read("id,x,id\na,1,b\n\n,2,d\ne,3,f\n", "x")
    assert sheet.others.to_dict(as_series=False) == {"id": ["a", None], "id (2)": ["b", "d"]}
