"""The one error that a user's mistake raises, and the phrases that its messages share."""

import difflib
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

_LONGEST_QUOTE = 80  # a value is quoted so that it can be found, not so that it can be read
_LONGEST_CAUSE = 500


class BelatedError(ValueError):
    """A mistake in what Belated was given. The message names the cause and the fix."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a clause that offers the known name nearest to a misspelt one, or nothing.

    >>> suggest("pvsi", ["psvi", "ucbvi"])
    " did you mean 'psvi'?"
    """
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower()[:_LONGEST_QUOTE], by_lower_case, n=1)
    return f" did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def quote(value: object) -> str:
    """Return a value as a message shows it: on one line, and short."""
    text = " ".join(repr(value).split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def not_an_environment(given: object) -> BelatedError:
    """Return the error for something that was given in place of a Gymnasium environment."""
    return BelatedError(f"{quote(given)} is not an environment; make one with gymnasium.make")


def refuse_vector_environment(given: object) -> None:
    """Refuse Gymnasium's `VectorEnv` or Stable-Baselines3's `VecEnv`, where one env is needed."""
    marks = ("single_action_space", "step_async")
    if hasattr(given, "num_envs") and any(hasattr(given, mark) for mark in marks):
        raise BelatedError(
            f"{type(given).__name__} is a vector environment, which steps several at once; give a "
            "single one, from gymnasium.make, and play in parallel with jobs= or train's workers="
        )


def describe(error: BaseException) -> str:
    """Return an error on one line, with the last place in the user's code that it passed."""
    text = " ".join(str(error).split())
    if isinstance(error, BelatedError):
        return text
    libraries = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    not_users = ("<frozen", str(Path(__file__).parent.parent), *libraries)
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in frames
        if not frame.filename.startswith(not_users)
    ]
    cause = f"{type(error).__name__}: {text[:_LONGEST_CAUSE]}".removesuffix(": ")
    return cause + "".join(places[-1:])
