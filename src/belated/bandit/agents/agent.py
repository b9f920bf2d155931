"""What the bandit agents share: `choose` and `learn`, the clock, and the pending choices."""

import math
import numbers
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from belated.bandit import choices
from belated.bandit.choices import PendingChoices
from belated.bandit.types import Choice, Pending, Status
from belated.core import archive
from belated.core.agent import BuiltInAgent
from belated.core.arrays import Floats, Ints, finite
from belated.core.compiled import kernel
from belated.core.errors import BelatedError, quote
from belated.core.options import LARGEST_VALUE, Count, checked
from belated.core.pinned import Pinned
from belated.posterior.by_age import sums
from belated.posterior.by_age.sums import Sums


class BanditAgent(BuiltInAgent):
    """An agent that keeps its choices until their window closes. A subclass picks the arm.

    A call that is refused leaves the agent unchanged.

    Attributes:
        dim: The number of features of an arm.
        window: How long a choice can be rewarded, or None for no limit.
    """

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
        edges = choices.bucket_edges(window, pending)
        self._sums = sums.empty(len(edges), dim, half_life)
        self._pending = choices.empty(dim, edges, pending)
        self._rounds, self._add_reward = 0, Pinned(_add_reward_flat)
        self._clock: float | None = None  # the latest `now`, if the caller keeps the time
        self._changes_since_fit = math.inf  # to the sums; infinity forces a fit

    def choose(self, arms: ArrayLike, now: float | None = None) -> Choice:
        """Pick an arm, and return a `Choice` of its row and the id to report its reward under.

        Args:
            arms: The features of each arm, with shape (n, dim). They may differ from call to call.
            now: The time, in the units of `window`. Pass it on every call or on none. Without it,
                time is counted in choices. A time earlier than the latest counts as the latest.

        Raises:
            BelatedError: If `arms` has the wrong shape or a value that is not finite, or `now` is
                given on only some calls or is more than a window behind the latest.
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
        changes, arm = self._begin_round(offered, time)
        if changes < 0:
            finite("arms", offered)  # raises an error that names the bad entry
        self._changes_since_fit += changes
        self._clock = None if now is None else time
        if arm < 0:
            arm = self._plan(offered)
            self._pending = choices.with_room(self._pending, self._rounds)
            changes = _record_flat(offered, arm, self._rounds, time, *self._pending, *self._sums)
            self._changes_since_fit += changes
        self._rounds += 1
        return tuple.__new__(Choice, (self._rounds - 1, arm))  # twice as quick as Choice(...)

    def learn(self, id: int, reward: float, now: float | None = None) -> Status:
        """Add to the reward of a choice.

        Args:
            id: The id that `choose` returned.
            reward: Any finite amount. The rewards of one choice add up.
            now: The time, if `choose` is given one. By default, the latest time given.

        Returns:
            `"counted"`, or `"late"` if the window has closed, in which case nothing is learned.

        Raises:
            BelatedError: If the id is unknown, or `reward` or `now` is not a finite number.
        """
        if not (type(id) is int or isinstance(id, np.integer)) or not 0 <= id < self._rounds:
            raise BelatedError(f"unknown choice id {quote(id)}; give the id that choose returned")
        amount, time = _number("reward", reward), self._time(now)
        gram, moment, sizes, origin, _, fading = self._sums
        rows, edges, cursors, enters = self._pending
        changes, counted = self._add_reward.call(
            int(id), float(amount), self._rounds, float(time), rows, edges, cursors, enters,
            gram, moment, sizes, origin, fading,
        )  # fmt: skip
        self._changes_since_fit += changes
        if now is not None:
            self._clock = time
        return "counted" if counted else "late"

    @checked
    def grow(self, dim: Count) -> None:
        """Raise the number of features to `dim`. The new ones count as 0 in all earlier choices."""
        if dim < self.dim:
            raise BelatedError(f"dim can only grow, and is {self.dim} already, not {dim}")
        self._sums = sums.grown(self._sums, dim)
        self._pending = choices.grown(self._pending, dim)
        self.dim, self._changes_since_fit = dim, math.inf

    def _time(self, now: float | None) -> float:
        """Return the time of a call, which is never before that of an earlier call."""
        if now is None:
            return float(self._rounds) if self._clock is None else self._clock
        if self._clock is None and self._rounds:
            raise BelatedError("earlier choices had no now=; pass it from the first, or never")
        return max(_number("now", now), -math.inf if self._clock is None else self._clock)

    def _begin_round(self, arms: Floats, time: float) -> tuple[float, int]:
        """Return what `begin_round` does, and −1 for an arm that is still to be picked.

        A subclass may pick and record the arm here, and return it in place of −1.
        """
        return _begin_round_flat(arms, self._rounds, time, *self._pending, *self._sums), -1

    def _plan(self, arms: Floats) -> int:
        """Return the row of `arms` to play."""
        raise NotImplementedError

    def _describe_problem(self) -> archive.Snapshot:
        return {"dim": self.dim, "window": self.window}

    @classmethod
    def _arguments(cls, saved: archive.Snapshot, features: object) -> dict[str, Any]:
        return {"dim": saved["dim"], "window": saved["window"]}

    def _state_dict(self) -> archive.Snapshot:
        progress = {"made": self._rounds, "clock": self._clock, "news": self._changes_since_fit}
        return {"sums": self._sums, "ledger": self._pending} | progress

    def _load_state_dict(self, learned: archive.Snapshot) -> None:
        self._sums, self._pending = Sums(**learned["sums"]), PendingChoices(**learned["ledger"])
        self._rounds, self._clock = learned["made"], learned["clock"]
        self._changes_since_fit = learned["news"]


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


# The flat kernels take the fields of `PendingChoices` and `Sums` one by one, which Numba passes
# about a microsecond sooner than two named tuples. Named fields are quicker again than `*fields`.


@kernel
def _begin_round_flat(arms: Floats, rounds: int, now: float, *fields: Any) -> float:
    pending, statistics = _unflatten(fields)
    return begin_round(pending, statistics, arms, rounds, now)


@kernel
def begin_round(
    pending: PendingChoices, statistics: Sums, arms: Floats, rounds: int, now: float
) -> float:
    """Note the arms on offer and the time, and return the number of changes to the sums.

    If a feature is not finite, change nothing and return −1.
    """
    return (
        _advance_clock(pending, statistics, rounds, now) if sums.offer(statistics, arms) else -1.0
    )


@kernel
def _record_flat(arms: Floats, arm: int, rounds: int, now: float, *fields: Any) -> int:
    pending, statistics = _unflatten(fields)
    return choices.record(pending, statistics, rounds, arms[arm], now)


@kernel
def _add_reward_flat(
    number: int, amount: float, rounds: int, now: float,
    rows: Floats, edges: Floats, cursors: Ints, enters: int,
    gram: Floats, moment: Floats, sizes: Floats, origin: Floats, fading: Floats,
) -> tuple[float, bool]:  # fmt: skip
    """Return the number of changes to the sums, and whether the choice's window was open."""
    pending = PendingChoices(rows, edges, cursors, enters)
    statistics = Sums(gram, moment, sizes, origin, sizes[:0], fading)  # no arms are offered
    changes = _advance_clock(pending, statistics, rounds, now)
    if number < pending.cursors[-1]:
        return changes, False
    return changes + choices.add_reward(pending, statistics, number, amount), True


@kernel
def _unflatten(fields: tuple[Any, ...]) -> tuple[PendingChoices, Sums]:
    return PendingChoices(*fields[:4]), Sums(*fields[4:])


@kernel
def _advance_clock(pending: PendingChoices, statistics: Sums, rounds: int, now: float) -> float:
    faded = math.inf if sums.fade(statistics, now) else 0.0
    return faded + choices.advance(pending, statistics, rounds, now)
