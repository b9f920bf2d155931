"""Read a log's columns of names, flags, amounts, durations and context."""

import re
import shlex
from collections.abc import Sequence

import polars as pl

from belated.core.errors import BelatedError, quote, suggest
from belated.core.options import LARGEST_VALUE
from belated.history.spans import LONGEST, unit_days
from belated.tables import Sheet
from belated.tables.names import listed
from belated.tables.notation import MISSING, filled, parse
from belated.tables.sheet import is_text

# "none" is left out, because it is a common name for an action.
_NO_NAME = [*(marker for marker in MISSING if marker != "none"), "nan"]
_BLANK = f"(?i)^(?:{'|'.join(map(pl.escape_regex, _NO_NAME))})$"
_YES = "1 true t yes y on x ✓ ja j wahr oui vrai sí si sim verdadero verdadeiro vero waar"
_NO = "0 false f no n off nein falsch non faux não nao falso nee onwaar"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
# Single letters and short words are left out: in a context, "F" is a sex and "NO" may be Norway.
_BOOLEAN_WORDS = "true false wahr falsch vrai faux verdadero verdadeiro vero falso waar onwaar"
_CODE = r"^(?:0\d+|\d{16,})$"  # a postcode, or more digits than a float holds
DASHES = ["-", "–", "—"]  # how accounts write "nothing"
_ROUNDED = r"^\d[.,]\d+[eE]\+?\d\d$"  # what a spreadsheet or a float leaves of a long id
_LONGEST_CODE = 40  # characters, in a message
_MOST_SEARCHED = 1000  # values that are searched for a spelling suggestion, which is slow
_CURRENCY = r"(?:R|US|A|C)?\p{Sc}|\b(?:USD|EUR|GBP|CHF|BRL|JPY|INR|CAD|AUD)\b"


def names(sheet: Sheet, column: str) -> pl.Series:
    """Return a column as text, with nulls for blanks."""
    cells = sheet.column(column)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        raise BelatedError(f"{sheet.path}: column {quote(column)} holds no text; name another")
    text = cells.cast(pl.String).str.strip_chars()
    if text.str.ends_with("\0").any():  # the padding of a fixed-width field
        text = text.str.strip_chars_end("\0 ")
    if cells.dtype.is_float():  # a workbook stores arm 1 as 1.0
        text = text.str.strip_suffix(".0")
    blank = text.str.contains(_BLANK).fill_null(False)
    return text.set(blank, None) if blank.any() else text


def keys(sheet: Sheet, column: str) -> pl.Series:
    """Return a column of ids or subjects."""
    text = names(sheet, column)
    if (rounded := text.str.contains(_ROUNDED)).any():
        problem = "is an id that has lost its last digits; export the column again, as text"
        raise sheet.fault(column, rounded, problem)
    return text


def folded(text: pl.Series) -> pl.Series:
    """Return names normalised for comparison: case, spacing, Unicode form and a final stop."""
    plain = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.strip_chars().str.strip_suffix(".")


def respellings(text: pl.Series) -> dict[str, str]:
    """Map each rarer spelling of a name to its commonest."""
    counts = text.drop_nulls().alias("name").value_counts()
    counts = counts.sort("count", "name", descending=True)
    usual = counts.with_columns(key=folded(counts["name"])).select(
        "name", usual=pl.col("name").first().over("key")
    )
    return dict(usual.filter(pl.col("name") != pl.col("usual")).rows())


def matches(sheet: Sheet, column: str, lists: Sequence[str], flag: str) -> pl.Series:
    """Say which cells hold a value from some lists such as "a,b". Raise if one never occurs."""
    text = names(sheet, column)
    known = text.unique().drop_nulls().sort()
    keys = code(known)

    def spellings(value: str) -> list[str]:
        return known.filter(keys == code(pl.Series([value]))[0]).to_list()

    wanted = []
    for values in lists:
        for value in [values] if spellings(values) else values.split(","):
            if not spellings(value):
                raise BelatedError(
                    f"{flag}: column {quote(column)} never holds {quote(value)};"
                    f"{suggest(value, known[:_MOST_SEARCHED])} it holds {listed(known.to_list())}"
                )
            wanted += spellings(value)
    return text.is_in(wanted).fill_null(False)


def code(text: pl.Series) -> pl.Series:
    """Return folded names, with 1.0 as 1, since whole numbers beside a blank become floats."""
    return folded(text).str.replace(r"^(-?\d+)[.,]00?$", "$1")


def marked(cells: pl.Series, words: Sequence[str]) -> pl.Series:
    """Say which cells are one of some words, numbers or dates. A date may have any time."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        return pl.repeat(False, len(cells), eager=True)
    patterns = []
    for word in map(str.strip, words):
        whole, dated = re.fullmatch(r"-?\d+", word), re.fullmatch(r"\d+([-/.]\d+){2}", word)
        rest = r"(?:[.,]0+)?" if whole else "(?:[ T].*)?" if dated else ""
        patterns.append(pl.escape_regex(word) + rest)
    found = cells.cast(pl.String).str.contains(rf"(?i)^\s*(?:{'|'.join(patterns)})\s*$")
    return found.fill_null(False)


def flags(sheet: Sheet, column: str) -> pl.Series:
    """Return a column of yes and no, with nulls for blanks."""
    text = filled(names(sheet, column))
    words = text.str.to_lowercase().str.replace(r"[.,]0+$", "")
    found = words.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    if (unread := text.is_not_null() & found.is_null()).any():
        pair = shlex.quote(f"{column}={text.filter(unread)[0][:_LONGEST_CODE]}")
        problem = f"is neither yes nor no; name the outcome's code, as in --event {pair}"
        raise sheet.fault(column, unread, f"{problem}, or use --value if it is a count")
    # If no cell says no, the column is one of tick marks, and a blank means no.
    return found.fill_null(False) if found.all() else found


def amounts(sheet: Sheet, column: str) -> pl.Series:
    """Return a column of amounts in one currency, with nulls for blanks."""
    cells = sheet.column(column)
    bare = sheet
    if is_text(cells):
        text = cells.cast(pl.String).replace(DASHES, None)
        signs = text.str.extract(_CURRENCY, 0)
        if signs.count():
            if (other := signs != signs.drop_nulls()[0]).any():
                raise sheet.fault(column, other, "is in a second currency; convert it")
            text = text.str.replace(rf"\s*(?:{_CURRENCY})\s*", "")
        bare = sheet.only(column, text)
    found = bare.numbers(column).fill_nan(None)
    if (huge := found.abs() > LARGEST_VALUE).any():
        raise sheet.fault(column, huge, f"is too large; an amount is at most {LARGEST_VALUE:g}")
    return found


def durations(sheet: Sheet, column: str, unit: str) -> pl.Series:
    """Return a column of durations in days, with nulls for blanks."""
    cells = sheet.column(column)
    if cells.dtype == pl.Duration:
        days = cells.dt.total_milliseconds() * unit_days("ms")
    else:
        days = sheet.numbers(column).fill_nan(None) * unit_days(unit)
    if (huge := days.abs() > LONGEST).any():
        raise sheet.fault(column, huge, "is over a thousand years; correct it, or give --unit")
    return days


def probabilities(sheet: Sheet, column: str) -> pl.Series:
    """Return a column of propensities, as shares or with "%", with nulls for blanks."""
    cells, bare, scale = sheet.column(column), sheet, pl.Series([1])
    if is_text(cells):
        text = cells.cast(pl.String).str.strip_chars()
        bare = sheet.only(column, text.str.strip_suffix("%"))
        scale = 1 + 99 * text.str.ends_with("%").cast(pl.Int8)
    found = bare.numbers(column).fill_nan(None) / scale
    if (wrong := (found <= 0) | (found > 1)).any():
        problem = "is not a probability; give the chance of the action taken, above 0 and up to 1"
        raise sheet.fault(column, wrong, problem)
    return found


def context_values(sheet: Sheet, column: str) -> pl.Series:
    """Return a column as booleans or numbers if all its cells are such, and otherwise as text."""
    text = names(sheet, column)
    given = filled(text).drop_nulls().unique()
    words = set(given.str.to_lowercase())
    if words and (words <= set(_BOOLEAN_WORDS.split()) or words in ({"yes"}, {"yes", "no"})):
        return text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    if is_text(sheet.column(column)) and given.str.contains(_CODE).any():
        return text
    given = given.filter(~given.is_in(DASHES))
    return amounts(sheet, column) if len(given) and are_numbers(given).all() else text


def are_numbers(text: pl.Series) -> pl.Series:
    """Say which cells are numbers or amounts, under either decimal mark."""
    bare = text.str.replace(rf"\s*(?:{_CURRENCY})\s*", "")
    return parse(bare, ".").is_not_null() | parse(bare, ",").is_not_null()
