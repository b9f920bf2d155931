"""An archive gives the table that it holds, or one message."""

import gzip
import io
import random
import zipfile
from contextlib import suppress

import polars as pl
import pytest
import xlsxwriter

from belated.core.errors import BelatedError
from belated.tables import archive

CSV = "city,x\nKöln,3\nOslo,4\n".encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def saved(kind):
    frame, out = pl.read_csv(CSV), io.BytesIO()
    if kind == "excel":
        with xlsxwriter.Workbook(out) as book:
            frame.write_excel(book)
    elif kind == "utf-16":
        out.write(CSV.decode().encode(kind))
    else:
        getattr(frame, f"write_{kind}")(out)
    return out.getvalue()


LITTER = ["data/", "__MACOSX/data/._log", "data/.DS_Store", "Thumbs.db", "README.md"]
PACKERS = {
    "gzip": gzip.compress,
    "gzip in parts": lambda content: gzip.compress(content[:9]) + gzip.compress(content[9:]),
    "zip": lambda content: zipped(dict.fromkeys(LITTER, b"") | {"data/log": content}),
    "both": lambda content: zipped({"./log.gz": gzip.compress(content)}),
}


@pytest.mark.parametrize("kind", ["csv", "utf-16", "ndjson", "parquet", "excel"])
@pytest.mark.parametrize("packer", PACKERS)
def test_any_kind_of_table_may_be_packed(read, packer, kind):
    sheet = read(PACKERS[packer](saved(kind)), "city", "x")
    assert sheet.column("city").to_list() == ["Köln", "Oslo"]
    assert sheet.numbers("x").to_list() == [3, 4]


def locked():
    content = bytearray(zipped({"log": CSV}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REFUSED = {
    "holds 2 files, 'a.csv', 'b.csv'": zipped({"a.csv": CSV, "b.csv": CSV}),
    "no table": zipped({}),
    "has a password": locked(),
    "unfinished": gzip.compress(CSV)[:-9],
    "damaged": zipped({"log": CSV})[:-30],
    "archives within archives": gzip.compress(gzip.compress(gzip.compress(CSV))),
    "is empty": gzip.compress(b""),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_archive_without_one_sound_table_is_refused(read, message):
    with pytest.raises(BelatedError, match=message):
        read(REFUSED[message])


@pytest.mark.parametrize("packer", PACKERS)
def test_what_unpacks_past_the_limit_is_refused(read, monkeypatch, packer):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(BelatedError, match="more than 1,000 bytes when unpacked"):
        read(PACKERS[packer](CSV * 100))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_changed_byte_gives_the_same_table_or_a_message(read, method):
    rng, sound = random.Random(0), zipped({"log": CSV}, method)
    for at in range(4, len(sound)):
        content = bytearray(sound)
        content[at] ^= rng.randrange(1, 256)
        with suppress(BelatedError):
            assert read(bytes(content), "x").numbers("x").to_list() == [3, 4]
