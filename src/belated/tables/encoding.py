"""Turn a file's bytes into text, in the encoding that is given or that charset-normalizer finds."""

import codecs
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, TextIO

import charset_normalizer

from belated.core.errors import BelatedError, quote
from belated.tables.sheet import Sheet

# In order of preference. The first two need a byte-order mark.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "utf_16_le", "utf_16_be"]
_SAMPLE_BYTES, _UNIT = 1 << 18, 4  # multiples of every encoding's unit
# A noncharacter stands for bad bytes. U+FFFD would not do, since sound files hold it too.
_UNDECODED, _MARK_UNDECODED = "\ufdd0", "belated.mark"
_FIX = "give the file's own with --encoding, such as cp1251 or shift_jis, or save it as UTF-8"

codecs.register_error(_MARK_UNDECODED, lambda error: (_UNDECODED, error.end))


def check_encoding(name: str | None) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        io.TextIOWrapper(io.BytesIO(), "utf-8" if name is None else name)
    except (LookupError, TypeError, ValueError) as error:
        raise BelatedError(
            f"--encoding {quote(name)} is not known; give a name such as utf-8, cp1251 or shift_jis"
        ) from error


@contextmanager
def decoded(path: str, stream: IO[bytes], encoding: str | None) -> Iterator[TextIO]:
    """Yield a file as text. If no encoding is given, bad bytes are left to `check_decoded`."""
    name = encoding or _detected(_sample(stream))
    name = "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
    stream.seek(0)
    try:
        with io.TextIOWrapper(stream, name, "strict" if encoding else _MARK_UNDECODED) as text:
            yield text
    except UnicodeError as error:
        raise BelatedError(f"{path} is not in the encoding {encoding or name}; {_FIX}") from error


def check_decoded(sheet: Sheet, wanted: Sequence[str]) -> None:
    """Refuse bad bytes in a wanted column, where they could make two names alike."""
    for name in wanted:
        if (bad := sheet.column(name).str.contains(_UNDECODED, literal=True)).any():
            raise sheet.fault(name, bad, f"is not in the encoding that was detected; {_FIX}")


def _detected(sample: bytes) -> str:
    """Return the most preferred of the encodings that charset-normalizer finds to fit.

    The library's own ranking is made for prose. On tables it sometimes puts Windows-1252 before
    valid UTF-8, which would garble names without an error.
    """
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    fitting = {name for one in matches if _is_lines(one) for name in one.could_be_from_charset}
    return min(fitting, key=_ENCODINGS.index, default="cp1252")


def _is_lines(match: charset_normalizer.CharsetMatch) -> bool:
    """Rule out UTF-16 read as bytes, which has many NULs, and the reverse, which has no lines."""
    text = str(match)
    if match.encoding in ("utf_16_le", "utf_16_be"):
        return "\n" in text or "\r" in text
    return 4 * text.count("\0") <= len(text)


def _sample(stream: IO[bytes]) -> bytes:
    """Return the first block that is not ASCII, since the encodings agree on those before it."""
    sample = first = stream.read(_SAMPLE_BYTES)
    if first.isascii():
        blocks = iter(partial(stream.read, _SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), first)
    rest = sample + stream.read(_SAMPLE_BYTES)
    # The sample must not end inside a character, and none is split just after two ASCII bytes.
    ends = range(len(sample), len(rest), _UNIT)
    return rest[: next((end for end in ends if rest[end - 2 : end].isascii()), None)]
