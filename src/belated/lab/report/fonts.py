"""Names in figures: the fonts that have their characters, and wrapping to a width.

Matplotlib falls back through a list of fonts, but does not find out which ones a text needs. Its
own wrapping breaks only at spaces, which a spec does not have, and never shortens a text.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_FONT = "DejaVu Sans"  # comes with Matplotlib, so figures are alike on every machine


class Fonts:
    """The installed fonts that a study's names need. `families` lists them for Matplotlib."""

    def __init__(self, names: Iterable[str]) -> None:
        self.families, self._missing = [_FONT], set("".join(names))
        self._missing -= _supported(_FONT, self._missing)
        for family in _installed_families():
            if self._missing and (found := _supported(family, self._missing)):
                self.families.append(family)
                self._missing -= found

    def printable(self, name: str) -> str:
        """Write each character that no font has as its code point, in place of an empty box."""
        return "".join(f"[U+{ord(one):04X}]" if one in self._missing else one for one in name)


def wrap(name: str, width: int, lines: int, tag: str = "") -> str:
    """Wrap a name to `width` average letters. Past `lines`, it loses its middle and gains `tag`."""
    width = round(width / fmean(map(_relative_width, name or " ")))
    # An option is kept on one line if there is room, by breaking after a comma or a colon.
    wrapped = [""]
    for word in re.split(r"(?<=[,: ])", name):
        if len(wrapped[-1] + word.rstrip()) <= width:
            wrapped[-1] += word
        else:
            wrapped += textwrap.wrap(word, width, drop_whitespace=False)
    wrapped = [line.strip() for line in wrapped if line.strip()]
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    if len(name) > (room := width * lines):
        kept = (room - len(tag) - 1) // 2
        name = f"{name[:kept]}…{name[-kept:]}{tag}"
    return "\n".join(name[start : start + width] for start in range(0, len(name), width))


def _supported(family: str, characters: set[str]) -> set[str]:
    """Return those of the characters that a font has."""
    font = FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return {one for one in characters if font.get_char_index(ord(one))}


def _relative_width(letter: str) -> float:
    """Return the approximate width of a character, as a multiple of an average letter's."""
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in ("W", "F"):
        return 1.7
    return 1.2 if letter.isupper() else 0.6 if letter in "fijlrt .,:" else 1.05


def _installed_families() -> list[str]:
    """Return the regular TrueType families, except placeholder and TeX-encoded fonts."""
    return sorted(
        {
            font.name
            for font in font_manager.fontManager.ttflist
            if Path(font.fname).suffix.lower() == ".ttf"
            and (font.weight, font.style) == (400, "normal")
            and not font.name.startswith(("Last Resort", "cm"))
        }
    )
