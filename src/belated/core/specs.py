"""Specs: the one way to name a problem, an agent or a delay, `name:value,key=value`."""

from dataclasses import dataclass, field
from typing import Any

from belated.core.errors import BelatedError, quote

LONGEST_SPEC = 10_000  # characters: room for a path and a thousand values
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Spec:
    """A name with its values and options."""

    text: str
    name: str
    values: tuple[Any, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """Read a spec. A path to an `.npz` file is a name, whatever characters it holds.

        >>> spec = Spec.parse("uniform:0,19,lost=0.1")
        >>> spec.name, spec.values, spec.options
        ('uniform', (0, 19), {'lost': 0.1})
        """
        if len(text) > LONGEST_SPEC:
            raise BelatedError(f"the spec {quote(text)} is over {LONGEST_SPEC:,} characters long")
        name, arguments = _split(text.strip())
        values: list[Any] = []
        options: dict[str, Any] = {}
        for argument in arguments.split(",") if arguments.strip() else []:
            key, equals, value = (part.strip() for part in argument.partition("="))
            if not key or (equals and not value):
                raise BelatedError(
                    f"the spec {quote(text)} has an empty part; write name:value,key=value"
                )
            if not equals:
                values.append(_typed(key))
            elif key in options:
                raise BelatedError(f"the spec {quote(text)} gives {key!r} twice; keep one")
            else:
                options[key] = _typed(value)
        return cls(text, name.strip(), tuple(values), options)

    def named_options(self) -> dict[str, Any]:
        """Return the options, for something that takes no value without a name."""
        if self.values:
            raise BelatedError(f"{quote(self.values[0])} needs a name; write key=value")
        return self.options


def _split(text: str) -> tuple[str, str]:
    end = text.lower().rfind(".npz") + len(".npz")
    if ".npz" in text.lower() and text[end : end + 1] in ("", ":", ","):
        return text[:end], text[end + 1 :]
    name, _, arguments = text.partition(":")
    if "=" in name and "," in name:  # `none,lost=0.1` can only mean one thing
        name, _, arguments = text.partition(",")
    return name, arguments


def _typed(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return _WORDS.get(text.lower(), text)
