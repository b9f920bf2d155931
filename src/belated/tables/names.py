"""Match the column names that a user types to those that a file holds."""

import re
import unicodedata
from collections.abc import Sequence

from belated.core.errors import BelatedError, quote, suggest

_MOST_LISTED = 30  # a few lines of a terminal


class NoColumnError(BelatedError):
    """A table has no column of the name that was given."""


def plain(name: str) -> str:
    """Return a name without its case, blanks and underscores.

    >>> plain(" Delay_Hours")
    'delayhours'
    """
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def listed(names: Sequence[str]) -> str:
    """Return column names as a message lists them."""
    rest = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(quote, names[:_MOST_LISTED])) + rest


def locate(path: str, names: Sequence[str], name: str) -> int:
    """Return the position of the column that `name` means. An exact spelling wins."""
    found = [at for at, known in enumerate(names) if known == name.strip()]
    found = found or [at for at, known in enumerate(names) if plain(known) == plain(name)]
    if not found:
        raise NoColumnError(
            f"{path} has no column {quote(name)};{suggest(name, names)} "
            f"its columns are {listed(names)}"
        )
    if len(found) > 1:
        raise BelatedError(
            f"{path} has {len(found)} columns that {quote(name)} could mean: "
            f"{listed([names[at] for at in found])}; rename all but one"
        )
    return found[0]


def positions(path: str, names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Return the positions of the wanted columns in the file's order, or of all if none is."""
    return sorted({locate(path, names, name) for name in wanted} or range(len(names)))
