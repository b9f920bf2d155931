"""A study's agents as the user gave them: bare, labelled, or chosen by `tune`."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from belated.core.errors import BelatedError, quote
from belated.lab.runs.grid import Contender, named

LONGEST_LABEL = 200  # characters


@dataclass(frozen=True, eq=False)
class Tuned:
    """What `tune` returns. Give it to `run` as an agent, and the report says how it was chosen.

    Attributes:
        agent: The spec or class with the chosen options.
        best: The chosen options.
        table: A Polars frame of each `setting`, best first, with its `score` and its mean `final`
            and `regret`.
    """

    agent: Any
    best: dict[str, Any]
    table: pl.DataFrame = field(repr=False)
    _record: dict[str, Any] = field(repr=False)


def contenders(agents: Sequence[Any]) -> list[Contender]:
    """Return the agents with their labels. One of `agents` may be a mapping from labels to more."""
    pairs: list[tuple[str | None, Any]] = []
    for given in agents:
        if isinstance(given, Mapping):
            pairs += [(_label(label), agent) for label, agent in given.items()]
        else:
            pairs.append((None, given))
    names = named([one.agent if isinstance(one, Tuned) else one for _, one in pairs])
    found = [
        Contender(label or name, agent, one._record if isinstance(one, Tuned) else None)
        for (label, one), (name, agent) in zip(pairs, names, strict=True)
    ]
    first: dict[str, Contender] = {}
    for one in found:
        other = first.setdefault(one.label, one)
        if other is not one and not (isinstance(one.agent, str) and one == other):
            raise BelatedError(f"two agents have the label {quote(one.label)}; give each its own")
    return found


def refuse_overlap(label: str, tuning: Iterable[int], reported: Iterable[int]) -> None:
    """Refuse to report an agent on seeds that chose its options, which would flatter it."""
    if both := set(tuning).intersection(reported):
        more = f" and {len(both) - 1:,} more" * (len(both) > 1)
        raise BelatedError(
            f"the tuning seeds of {quote(label)} overlap the reported ones, at seed {min(both)}"
            f"{more}; tune on other seeds than the study's"
        )


def _label(given: object) -> str:
    if (
        not isinstance(given, str)
        or not 0 < len(given.strip()) <= LONGEST_LABEL
        or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in given)
    ):
        raise BelatedError(
            f"a label is one line of 1 to {LONGEST_LABEL} characters, not {quote(given)}; "
            'write {"Ours": agent}'
        )
    return given.strip()
