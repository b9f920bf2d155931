"""`belated.Learner`: live decisions, stored durably."""

import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from belated.core.files import StrPath
from belated.core.options import Seed, checked
from belated.live.api.answers import Decision, Ranking
from belated.live.api.fields import SHORTEST_SPAN
from belated.live.api.names import name_of
from belated.live.api.requests import (
    Change,
    Decide,
    Predict,
    Rank,
    Reward,
    Settings,
    SubjectReward,
    Total,
    parse,
)
from belated.live.engine import Engine
from belated.live.rules.entries import (
    DecisionEntry,
    FinishEntry,
    MarkEntry,
    RewardEntry,
    TotalEntry,
)
from belated.live.store.log import EventLog
from belated.live.store.rows import ACTIVATION, WITHDRAWAL

if TYPE_CHECKING:
    import polars as pl

Length = str | float | timedelta


class Learner:
    """Chooses actions now, and learns from their rewards whenever those come.

    Every answer is given only after its record is durable. A learner is a context manager. Any
    number of threads may share one, and any number of processes may open the same one. Open it
    after a fork, not before.

    A refused request stores nothing, and raises a `BelatedError` with the `code` that the service
    would give, such as `"invalid"`, `"not_found"` or `"conflict"`. After `"unavailable"` the
    request may have been stored, so retry it with the same id or key.

    The arguments from `window` to `timezone` are the learner's settings, which are stored with it.
    One that is given must match the stored one; `change` sets a new value. A length of time is text
    such as `"30s"`, `"15min"`, `"12h"`, `"7d"` or `"1y"`, a number of seconds, or a `timedelta`.

    Args:
        database: The path of a SQLite file, a `sqlite:///` URL, or a `postgresql://` URL.
        name: The name of this learner, among the database's: up to 128 ASCII letters, digits and
            `_.:@-`, starting with a letter or digit.
        window: How long after a decision its rewards count. It is needed only to create the
            learner.
        horizon: The most steps in a journey. With it, a step is credited with what later steps
            earn. It cannot be changed.
        holdout: The share of decisions that get the default action, to measure the learner's lift
            against. By default, 0.
        half_life: The time in which evidence loses half of its weight. Without it, the learner
            notices drift by itself.
        retention: The age past which decisions are deleted. Their counts and lift are kept. It
            cannot be shorter than the window.
        explore: The share of decisions that is spread evenly over the actions. By default, 0.01.
        period: Makes the learner learn from each period's `total`, such as each `"1d"`'s revenue,
            and not from rewards. The window is then the longest lag of an effect. It cannot be
            changed.
        timezone: The zone at whose midnight a period starts, such as `"Europe/Berlin"`. By default,
            UTC. It cannot be changed.
        defer_vacuum: Whether erasures leave the rewriting of a SQLite file to `belated vacuum`.
        clock: A function that returns seconds since the epoch. With it, fits and retention happen
            inside the calls and not in the background, so that the same seed, calls and ids give
            the same choices.
        seed: Fixes this process's random draws.

    Attributes:
        name: The learner's name.
    """

    @checked
    def __init__(
        self,
        database: StrPath,
        name: str = "default",
        window: Any = None,
        *,
        horizon: Any = None,
        holdout: Any = None,
        half_life: Any = None,
        retention: Any = None,
        explore: Any = None,
        period: Any = None,
        timezone: Any = None,
        defer_vacuum: bool = False,
        clock: Callable[[], float] = time.time,
        seed: Seed | None = None,
    ) -> None:
        self.name = name_of("the learner's name", name)
        given = _given(window=window, horizon=horizon, holdout=holdout, half_life=half_life)
        given |= _given(retention=retention, explore=explore, period=period, timezone=timezone)
        # Check the settings before a file is made, with stand-ins for those that may be stored.
        parse(
            Settings,
            {"window": SHORTEST_SPAN}
            | ({"period": "1d"} if timezone and not window else {})
            | given,
        )
        self._engine = engine = Engine(
            database, create=window is not None, clock=clock, seed=seed, defer_vacuum=defer_vacuum
        )
        self._close = weakref.finalize(self, engine.close)
        try:
            if window is None or name in engine.names():
                given = dict(EventLog.find(engine.database, name).settings) | given
            engine.open(name, parse(Settings, given))
        except BaseException:
            self.close()
            raise

    def decide(
        self,
        actions: Sequence[str | Mapping[str, Any]],
        context: Mapping[str, Any] | None = None,
        *,
        id: str | None = None,
        journey: str | None = None,
        subject: str | None = None,
        default: str | None = None,
        taken: str | None = None,
        state: str | int | None = None,
        deferred: bool = False,
    ) -> Decision:
        """Choose one of the actions, store the choice, and return it as a `Decision`.

        An `id`, `journey` or `subject` is 1 to 256 printable characters, other than `.` and `..`.

        Args:
            actions: Names, or dictionaries `{"id": name, "features": {...}, "cost": number}` whose
                last two keys are optional. They may differ on every call. A cost is in the units of
                the rewards, and is paid whenever its action is shown.
            context: What is known, by name: numbers in any units, text, booleans, lists of tags,
                embeddings, and dictionaries of those. None and NaN are missing values.
            id: Your own id for the decision. A retry with it returns the first answer, and a
                different request with it is a conflict.
            journey: The name of the episode that this decision is a step of.
            subject: The person decided for, who can be held out, rewarded or forgotten.
            default: The action that the holdout gets. Without it, the holdout gets a uniform
                choice.
            taken: An action that was chosen elsewhere, to be recorded and learned from. Its
                probability is None.
            state: For a learner with a period, the region or category whose held action is wanted.
            deferred: Whether the decision counts only once `activate` says that it was shown. A
                step of a journey cannot be deferred.
        """
        given = _given(id=id, journey=journey, subject=subject, default=default, taken=taken)
        given |= _given(state=state)
        request = parse(
            Decide, {"actions": actions, "context": context, "deferred": deferred} | given
        )
        decision: Decision = self._engine.call(self.name, DecisionEntry.of(request))
        return decision

    def rank(
        self,
        actions: Sequence[str | Mapping[str, Any]],
        context: Mapping[str, Any] | None = None,
        *,
        slots: int,
        id: str | None = None,
        subject: str | None = None,
        default: Sequence[str] | None = None,
        deferred: bool = False,
    ) -> Ranking:
        """Fill several slots with different actions, and return them as a `Ranking`.

        Slots are filled from the first, each among the actions that are left, so list your best
        place first. A learner with a horizon or a period does not rank. The other arguments are
        those of `decide`.

        Args:
            slots: How many slots to fill: at most 50, and no more than there are actions.
            default: The holdout's ranking. Slots that it lacks follow the order of `actions`.
        """
        given = {"actions": actions, "context": context, "slots": slots, "deferred": deferred}
        request = parse(Rank, given | _given(id=id, subject=subject, default=default))
        ranking: Ranking = self._engine.call(self.name, DecisionEntry.of_ranking(request))
        return ranking

    def activate(self, id: str) -> None:
        """Record that a deferred decision has been shown, so that it and its rewards count.

        The call must come within the decision's window. It is safe to repeat.
        """
        self._engine.call(self.name, MarkEntry.of(id, ACTIVATION))

    def withdraw(self, id: str) -> None:
        """Record that a decision was not acted on, so that it is never credited or learned from.

        A withdrawal is final, and safe to repeat. An unknown id is accepted, since its request may
        still be on its way.
        """
        self._engine.call(self.name, MarkEntry.of(id, WITHDRAWAL))

    def reward(
        self,
        id: str,
        value: float,
        *,
        key: str | None = None,
        at: datetime | str | float | None = None,
        replace: bool = False,
        action: str | None = None,
    ) -> str:
        """Record what a decision earned, and return the reward's status.

        | Status | Meaning |
        |---|---|
        | `"counted"` | The reward came within the window. |
        | `"duplicate"` | Its key has had this value already. |
        | `"early"` | The decision is unknown or not activated. The reward waits one window. |
        | `"late"` | The reward came after the window. It is kept, and not learned from. |
        | `"withdrawn"` | The decision was withdrawn. The reward is not stored. |

        Args:
            id: The decision's id.
            value: The amount, in any units.
            key: Tells a decision's rewards apart. Those with different keys add up. A second value
                for one key is a conflict, unless `replace` is true.
            at: When the reward really happened: a `datetime` with a time zone, RFC 3339 text, or
                seconds since the epoch. By default, now.
            replace: Whether this corrects the reward with the same key, which keeps its original
                time. Corrections apply in the order of arrival, unless they have an `at`.
            action: For a ranking, the action that earned the reward.
        """
        given = {"value": value, "replace": replace} | _given(key=key, at=at, action=action)
        return str(self._engine.call(self.name, RewardEntry.of(id, parse(Reward, given))))

    def reward_subject(
        self,
        subject: str,
        value: float,
        *,
        key: str,
        at: datetime | str | float | None = None,
        replace: bool = False,
        action: str | None = None,
    ) -> str:
        """Record a reward for the subject's latest active decision in the window before `at`.

        The decision is fixed when the key first comes, so a retry or a refund finds the same one.
        The other arguments are those of `reward`.

        Args:
            subject: The person who brought the reward.
            key: Tells this subject's rewards apart, such as an order's number.
            action: Credits the latest decision that showed this action. A ranking needs one.

        Returns:
            A status of `reward`, or `"unmatched"` if there is no decision to credit.
        """
        given = {"value": value, "replace": replace} | _given(key=key, at=at, action=action)
        report = RewardEntry.of_subject(subject, parse(SubjectReward, given))
        return str(self._engine.call(self.name, report))

    def total(
        self,
        value: float,
        *,
        at: date | str | float,
        state: str | int | None = None,
        replace: bool = False,
    ) -> str:
        """Record a period's total, for a learner with a period.

        Args:
            value: The amount. A new value for the same period and state corrects the last one.
            at: Any time in the period. A date, or a time with no offset, is in the learner's zone.
            state: The state that the amount is for. Without it, the amount is for all states.
            replace: Whether a value that the period has had before takes effect again. Otherwise
                that is taken for a retry.

        Returns:
            `"counted"`, `"duplicate"` or `"corrected"`.
        """
        given = {"value": value, "at": at, "state": state, "replace": replace}
        return str(self._engine.call(self.name, TotalEntry.of(parse(Total, given))))

    def decide_many(
        self,
        actions: Sequence[str | Mapping[str, Any]],
        contexts: Any,
        *,
        ids: Any = None,
        subjects: Any = None,
        default: str | None = None,
    ) -> "pl.DataFrame":
        """Choose for each row, and return a Polars frame of `id`, `action` and `probability`.

        The call is checked whole, and a refusal names the row, counting from 0. It waits for any
        fit that is due, uses that one model for all rows, and is committed in chunks. A retry with
        the same ids returns the first answers, and finishes a call that was cut short. `actions`
        and `default` are as for `decide`.

        Args:
            contexts: A Polars or pandas frame, or a list of dictionaries, with a context a row.
            ids: A list or a column with an id for each row. Without it, a retry makes new
                decisions.
            subjects: A list or a column with a subject, or None, for each row.
        """
        return self._engine.decide_many(self.name, actions, contexts, ids, subjects, default)

    def reward_many(self, rows: Any) -> list[str]:
        """Record each row's reward, and return a list of the statuses that `reward` would give.

        Args:
            rows: A Polars or pandas frame, or a list of dictionaries, with `id` or `subject`,
                `value`, and optionally `key`, `at`, `replace` and `action`. Every row is checked
                before any is stored.
        """
        return self._engine.reward_many(self.name, rows)

    def finish(self, journey: str) -> None:
        """Record that a journey has ended, so that it takes no more steps.

        A journey that only falls silent is truncated instead: it is valued as if it had gone on.
        """
        self._engine.call(self.name, FinishEntry.of(journey))

    def forget(self, subject: str) -> None:
        """Erase a subject's decisions and rewards, and its journeys' steps that name nobody.

        They are gone from the database when this returns. Every process's model follows within
        seconds.
        """
        self._engine.forget(self.name, subject)

    def change(self, **settings: Length | None) -> dict[str, Any]:
        """Set `window`, `holdout`, `half_life`, `retention` or `explore`, and return all settings.

        None removes a half-life or a retention. The lengths of time that are returned are in
        seconds.
        """
        return self._engine.change(self.name, parse(Change, settings))

    def predict(
        self, actions: Sequence[str | Mapping[str, Any]], context: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Return what the model expects of each action in a context. Nothing is stored.

        Returns:
            A dictionary for each action: the `action`, the `estimate` of its reward less its cost,
                that estimate's interval from `low` to `high`, and the `probability` that `decide`
                with no default would give it. Estimates are None until a reward has come or a
                window has closed.
        """
        request = parse(Predict, {"actions": actions, "context": context})
        return self._engine.predict(self.name, request)

    def lookup(self, id: str) -> dict[str, Any]:
        """Return a dictionary of what a decision offered, knew, chose and earned.

        Its keys are the request's `id`, `at`, `subject`, `journey`, `state`, `actions` and
        `context`; the choice's `action`, `probability` and `ranking`; the flags `held_out`,
        `pending` and `active`; and the `rewards` after corrections.
        """
        return self._engine.lookup(self.name, id)

    def status(self, by: str | None = None) -> dict[str, Any]:
        """Return a dictionary of the settings, counts, estimates, drivers, lift and warnings.

        It counts every call that has returned before it.

        Args:
            by: A key of the context, such as `"country"` or `"user.age"`. It adds `segments`, with
                the best action for each of the key's values. A learner with a period takes only
                `"state"`.
        """
        return self._engine.status(self.name, by)

    def export(self, path: StrPath) -> int:
        """Write the log to a `.parquet` or `.csv` file, and return the number of rows.

        There is a row for each decision, each slot of a ranking, or each period. The retention is
        applied first.
        """
        from belated.live.transfer.export import export  # Polars is slow to import

        self._engine.retire(self.name)
        return export(self._engine.database, self.name, path, now=self._engine.time())

    def delete(self) -> None:
        """Delete this learner with all of its decisions and rewards. Its name is then free."""
        self._engine.delete(self.name)

    def close(self) -> None:
        """Release the database. No answer is lost if this is never called."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
