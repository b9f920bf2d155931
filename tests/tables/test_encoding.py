"""Text comes back as it was written, or the message names --encoding."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belated.core.errors import BelatedError
from belated.tables import encoding

DETECTED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
WESTERN = "abcXYZ019éöÁñß€’“–©°½ÿ"
ANY = WESTERN + "Ãжλ中文あ한😀✓\ufffd"


@st.composite
def saved(draw):
    name = draw(st.sampled_from(DETECTED))
    word = st.text(WESTERN if name == "cp1252" else ANY, min_size=1, max_size=8)
    return name, draw(st.lists(word, min_size=1, max_size=30))


def test_each_detected_encoding_reads_back(read):
    @settings(derandomize=True, deadline=None, max_examples=200, database=None)
    @given(saved())
    def check(case):
        name, words = case
        content = ("name,x\n" + "".join(f"é{word},1024\n" for word in words)).encode(name)
        assert read(content, "name").column("name").to_list() == [f"é{word}" for word in words]

    check()


@pytest.mark.parametrize("name", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("pad", range(4))
def test_a_sample_never_ends_inside_a_character(read, monkeypatch, name, pad):
    monkeypatch.setattr(encoding, "_SAMPLE_BYTES", 64)
    words = ["a" * (pad + 1), *["Oslo"] * 30, *["😀😀é"] * 30]
    content = ("name,x\n" + "".join(f"{word},1\n" for word in words)).encode(name)
    assert read(content, "name").column("name").to_list() == words


@pytest.mark.parametrize(("name", "word"), [("cp1251", "Москва"), ("shift_jis", "東京、")])
def test_a_rarer_encoding_is_read_when_it_is_named(read, name, word):
    assert read(f"city,x\n{word},1\n".encode(name), encoding=name).column("city")[0] == word


def test_bad_bytes_matter_only_in_a_wanted_column(read):
    content = "city,x\nMünchen,12\n".encode("cp850")
    assert read(content, "x").numbers("x").to_list() == [12]
    with pytest.raises(BelatedError, match=r"row 2, column 'city'.*--encoding"):
        read(content, "city")


@pytest.mark.parametrize("name", ["utf-8", "ascii", "utf-16", "klingon", "hex", "", "a\0", 8])
def test_a_wrong_or_unknown_encoding_is_refused(read, name):
    with pytest.raises(BelatedError, match="--encoding"):
        read("city,x\nKöln,1\n".encode("cp1252"), encoding=name)


@pytest.mark.parametrize("name", ["utf-8", "cp1252"])
def test_a_stray_nul_does_not_make_a_file_utf_16(read, name):
    for pad in ("", "a", "aa"):
        assert (
            read(f"x,city\n1,Köln{pad}\0\n2,Oslo\n".encode(name)).column("city")[0] == f"Köln{pad}"
        )
