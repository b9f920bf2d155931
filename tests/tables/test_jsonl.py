"""JSON Lines are a table of every key, whichever line first has it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated.core.errors import BelatedError
from belated.tables import jsonl

LOG = """\ufeff{"id": 123456789012345678901234567890, "done": null, "user": null}

{"id": "u2", "done": NaN, "user": {"age": 1.50, "home": {"city": "K\\u00f6ln"}}}\r
{}
{"id": 9007199254740993, "done": true, "late": "\\ud800", "tags": ["a"]}"""


@pytest.mark.parametrize("size", [1, 1000])
def test_every_key_is_a_column_of_exact_text(read, monkeypatch, size):
    monkeypatch.setattr(jsonl, "_BLOCK_CHARACTERS", size)
    sheet = read(LOG)
    assert {name: sheet.column(name).to_list() for name in sheet.names} == {
        "id": ["123456789012345678901234567890", "u2", "9007199254740993"],
        "done": [None, None, "true"],
        "user.age": [None, "1.50", None],
        "user.home.city": [None, "Köln", None],
        "late": [None, None, "\\ud800"],
        "tags": [None, None, '["a"]'],
    }
    assert sheet.rows.to_list() == [1, 3, 5]
    assert read(LOG, "late").others["user.age"].to_list() == [None, "1.50", None]


def test_an_object_is_never_a_blank(read):
    lines = '{"at": null}\n{"at": {"$date": "2024-01-01"}}\n'
    with pytest.raises(BelatedError, match=r"no column 'at'.*'at.\$date'"):
        read(lines, "at")
    assert read(lines + '{"at": 1}', "at").column("at").to_list() == [None, "{...}", "1"]


@pytest.mark.parametrize(
    "line",
    ['{"x": 1', "[1]", "7", '{"x": 1} {"x": 2}', "{'x': 1}", pytest.param("[" * 10**5, id="deep")],
)
def test_a_bad_line_is_named(read, line):
    with pytest.raises(BelatedError, match=r"line 3: .* is not a whole JSON object"):
        read(f'{{"x": 0}}\n\n{line}\n{{"x": 0}}\n', "x")


def test_written_objects_read_back(read, monkeypatch):
    monkeypatch.setattr(jsonl, "_BLOCK_CHARACTERS", 40)
    monkeypatch.setattr("belated.tables.sheet._SAMPLE_ROWS", 2)
    value = st.none() | st.integers(-(10**25), 10**25) | st.text('aé"\n\u2028', max_size=4)
    inner = st.dictionaries(st.sampled_from("bc"), value)
    record = st.fixed_dictionaries({"x": value}, optional={"a": inner, "y": value})

    @settings(derandomize=True, deadline=None, max_examples=50, database=None)
    @given(st.lists(record, max_size=8))
    def check(records):
        records = [*records, {"x": 1, "a": {"b": 2}}]
        sheet = read("\n".join(json.dumps(one, ensure_ascii=False) for one in records), "x", "A.b")
        for name, values in {
            "x": [one["x"] for one in records],
            "a.b": [one.get("a", {}).get("b") for one in records],
        }.items():
            assert sheet.column(name).to_list() == [v if v is None else str(v) for v in values]

    check()


@pytest.mark.parametrize("line", ["// exported today", "```json"])
def test_a_comment_above_the_objects_is_named_as_the_fault(read, line):
    with pytest.raises(BelatedError, match=r"line 1: .* is not a whole JSON object"):
        read(f'{line}\n{{"x": 0, "y": 1}}\n', "x")
