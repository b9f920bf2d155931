"""Which seeds a study plays: a count, a range or a list."""

import numbers
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from belated.core.errors import BelatedError, quote
from belated.lab.runs.grid import MOST_RUNS, check_size

LARGEST_SEED = 2**32 - 1  # the largest that other libraries take
DEFAULT_COUNT = 5
_FIRST_FOR_TUNING = 1000
_FORMS = "give a count, a range such as 100-109, or a list such as 3,5,8"
_PART = re.compile(r"\s*([0-9]{1,18})\s*(?:[-–]\s*([0-9]{1,18})\s*)?")


def parse_seeds(given: object, first: int = 0) -> list[int]:
    """Return the seeds in order. A count names that many, from `first` on.

    >>> parse_seeds(3), parse_seeds("100-102"), parse_seeds("8,3-4"), parse_seeds(range(7, 9))
    ([0, 1, 2], [100, 101, 102], [3, 4, 8], [7, 8])
    """
    if isinstance(given, str) and re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", given):
        given = int(given)
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if _is_whole(given):
        if (count := int(given)) < 1:  # type: ignore[call-overload]
            raise BelatedError(f"seeds should be greater than or equal to 1, not {count}")
        check_size(count)
        return list(range(first, first + count))
    if not isinstance(given, Iterable):
        raise BelatedError(f"seeds cannot be {quote(given)}; {_FORMS}")
    seeds = list(islice(_parse_text(given) if isinstance(given, str) else given, MOST_RUNS + 1))
    if not seeds:
        raise BelatedError(f"seeds is {quote(given)}, which is empty; {_FORMS}")
    if len(seeds) > MOST_RUNS:
        raise BelatedError(f"those seeds are over the limit of {MOST_RUNS:,} runs; ask for fewer")
    for seed in seeds:
        if not _is_whole(seed) or not 0 <= seed <= LARGEST_SEED:
            raise BelatedError(
                f"a seed is a whole number from 0 to {LARGEST_SEED:,}, not {quote(seed)}"
            )
    [(commonest, times)] = Counter(seeds).most_common(1)
    if times > 1:
        raise BelatedError(f"the seed {commonest} is given twice; keep one")
    return sorted(map(int, seeds))


def tuning_seeds(given: object) -> list[int]:
    """Return the seeds to tune on. A count starts at 1,000, far from a study's seeds."""
    return parse_seeds(DEFAULT_COUNT if given is None else given, _FIRST_FOR_TUNING)


def _parse_text(text: str) -> Iterable[int]:
    for part in text.removesuffix(",").split(","):
        if not (match := _PART.fullmatch(part)):
            raise BelatedError(f"seeds cannot be {quote(text)}; {_FORMS}")
        low, high = int(match[1]), int(match[2] or match[1])
        if high < low:
            raise BelatedError(f"the range of seeds {low}-{high} is empty; write {high}-{low}")
        yield from range(low, high + 1)


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)
