"""What our bandit agents share: the clock, the ledger, `choose` and `learn`."""

import math
import numbers
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from belated.bandit import ledger
from belated.bandit.types import Choice, Pending, Status
from belated.core import archive
from belated.core.agent import BuiltInAgent
from belated.core.arrays import Floats, Ints, finite
from belated.core.compiled import kernel
from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE, Count, checked
from belated.core.pinned import Pinned
from belated.posterior.by_age import sums


class BanditAgent(BuiltInAgent):
    """An agent that keeps its choices until their window closes. A subclass picks the arm."""

    _setting = "bandit"

    def __init__(
        self,
        dim: int,
        window: float | None,
        seed: int | None,
        pending: Pending = "wait",
        half_life: float | None = None,
    ) -> None:
        super().__init__(np.random.default_rng(seed))
        self.dim, self.window = dim, window
        edges = ledger.bucket_edges(window, pending)
        self._sums = sums.empty(len(edges), dim, half_life)
        self._ledger = ledger.empty(dim, edges, pending)
        self._made, self._report = 0, Pinned(_report)
        self._clock: float | None = None  # the latest `now`, if the caller keeps the time
        self._news = math.inf  # how much the sums have changed since a subclass last read them

    def choose(self, arms: ArrayLike, now: float | None = None) -> Choice:
        """Pick a row of `arms`, which has shape (n, dim) and may differ from call to call.

        Pass `now` on every call or on none. Without it, time is counted in choices.
        """
        if type(arms) is np.ndarray and arms.dtype == np.float64:
            offered = arms if arms.flags.carray else np.array(arms, order="C")
        else:
            offered = finite("arms", arms)
        if offered.ndim != 2 or offered.shape[1] != self.dim or not len(offered):
            raise BelatedError(
                f"arms has shape {offered.shape}; give at least one arm, "
                f"each a row of {self.dim} features"
            )
        if now is None and self._clock is not None:
            raise BelatedError("earlier choices had now=; pass it to every choice")
        time = self._time(now)
        if now is not None and time - float(now) > (self.window or math.inf):
            raise BelatedError(
                f"now is {now}, more than a window before an earlier call's {time}; keep to one "
                "clock and unit, and if that call was wrong, load the agent as saved before it"
            )
        news, arm = self._open(offered, time)
        if news < 0:
            finite("arms", offered)  # raises, with the place
        self._news += news
        self._clock = None if now is None else time
        if arm < 0:
            arm = self._plan(offered)
            self._ledger = ledger.with_room(self._ledger, self._made)
            self._news += _record(offered, arm, self._made, time, *self._ledger, *self._sums)
        self._made += 1
        return tuple.__new__(Choice, (self._made - 1, arm))  # twice as quick as Choice(...)

    def learn(self, id: int, reward: float, now: float | None = None) -> Status:
        """Add to a choice's reward. After its window it is "late", and is not learned from."""
        if not (type(id) is int or isinstance(id, np.integer)) or not 0 <= id < self._made:
            raise BelatedError(f"unknown choice id {quote(id)}; give the id that choose returned")
        amount, time = _number("reward", reward), self._time(now)
        gram, moment, sizes, origin, _, fading = self._sums
        rows, edges, cursors, enters = self._ledger
        news, counted = self._report.call(
            int(id), float(amount), self._made, float(time), rows, edges, cursors, enters,
            gram, moment, sizes, origin, fading,
        )  # fmt: skip
        self._news += news
        if now is not None:
            self._clock = time
        return "counted" if counted else "late"

    @checked
    def grow(self, dim: Count) -> None:
        """Take more features from now on. The new ones count as 0 in all earlier choices."""
        if dim < self.dim:
            raise BelatedError(f"dim can only grow, and is {self.dim} already, not {dim}")
        self._sums, self._ledger = sums.grown(self._sums, dim), ledger.grown(self._ledger, dim)
        self.dim, self._news = dim, math.inf

    def _time(self, now: float | None) -> float:
        """Return the time of a call. It never runs backwards."""
        if now is None:
            return float(self._made) if self._clock is None else self._clock
        if self._clock is None and self._made:
            raise BelatedError("earlier choices had no now=; pass it from the first, or never")
        return max(_number("now", now), -math.inf if self._clock is None else self._clock)

    def _open(self, arms: Floats, time: float) -> tuple[float, int]:
        """Begin a round. Return its news, and −1 or, if that is already recorded, the arm."""
        return _begin(arms, self._made, time, *self._ledger, *self._sums), -1

    def _plan(self, arms: Floats) -> int:
        raise NotImplementedError

    def _told(self) -> archive.Snapshot:
        return {"dim": self.dim, "window": self.window}

    @classmethod
    def _arguments(cls, saved: archive.Snapshot, features: object) -> dict[str, Any]:
        return {"dim": saved["dim"], "window": saved["window"]}

    def _state_dict(self) -> archive.Snapshot:
        progress = {"made": self._made, "clock": self._clock, "news": self._news}
        return {"sums": self._sums, "ledger": self._ledger} | progress

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        self._sums, self._ledger = sums.Sums(**learned["sums"]), ledger.Ledger(**learned["ledger"])
        self._made, self._clock, self._news = learned["made"], learned["clock"], learned["news"]


def _number(name: str, value: Any) -> float:
    if type(value) is float and abs(value) <= LARGEST_VALUE:
        return value
    if isinstance(value, (numbers.Real, Decimal, np.bool_)):
        with suppress(TypeError, ValueError, OverflowError):
            if abs(number := float(value)) <= LARGEST_VALUE:
                return number
    hint = "; for a datetime, pass its timestamp()" if hasattr(value, "timestamp") else ""
    raise BelatedError(
        f"{name} should be a finite number, at most {LARGEST_VALUE:g} in size, "
        f"not {quote(value)}{hint}"
    )


# These kernels take the ledger's and the sums' fields one by one, which Numba passes about a
# microsecond sooner than two named tuples. Those of nearly every round name them, which is sooner
# again.


@kernel
def _begin(arms: Floats, made: int, now: float, *fields: Any) -> float:
    book, totals = _records(fields)
    return begin(book, totals, arms, made, now)


@kernel
def begin(book: ledger.Ledger, totals: sums.Sums, arms: Floats, made: int, now: float) -> float:
    """Note the arms and the time, and count the new evidence. Bad arms give −1, and no change."""
    return _pass_time(book, totals, made, now) if sums.offer(totals, arms) else -1.0


@kernel
def _record(arms: Floats, arm: int, made: int, now: float, *fields: Any) -> int:
    book, totals = _records(fields)
    return ledger.record(book, totals, made, arms[arm], now)


@kernel
def _report(
    number: int, amount: float, made: int, now: float,
    rows: Floats, edges: Floats, cursors: Ints, enters: int,
    gram: Floats, moment: Floats, sizes: Floats, origin: Floats, fading: Floats,
) -> tuple[float, bool]:  # fmt: skip
    book = ledger.Ledger(rows, edges, cursors, enters)
    totals = sums.Sums(gram, moment, sizes, origin, sizes[:0], fading)  # nothing is on offer
    news = _pass_time(book, totals, made, now)
    if number < book.cursors[-1]:
        return news, False
    return news + ledger.reward(book, totals, number, amount), True


@kernel
def _records(fields: tuple[Any, ...]) -> tuple[ledger.Ledger, sums.Sums]:
    return ledger.Ledger(*fields[:4]), sums.Sums(*fields[4:])


@kernel
def _pass_time(book: ledger.Ledger, totals: sums.Sums, made: int, now: float) -> float:
    faded = math.inf if sums.fade(totals, now) else 0.0
    return faded + ledger.advance(book, totals, made, now)
