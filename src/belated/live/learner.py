"""`belated.Learner`: live decisions, stored durably."""

import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from belated.core.files import StrPath
from belated.core.options import Seed, checked
from belated.live.answers import Decision, Ranking
from belated.live.engine import Engine
from belated.live.entries import Ask, Finish, Mark, Report, Statement
from belated.live.names import name_of
from belated.live.requests import (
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
from belated.live.store.log import EventLog
from belated.live.store.rows import ACTIVATION, WITHDRAWAL

if TYPE_CHECKING:
    import polars as pl

Length = str | float | timedelta


class Learner:
    """Chooses actions now, and learns from their rewards whenever those come.

    Every answer is given only after its record is durable. Any number of threads may share a
    learner, and any number of processes may open the same one.

    Args:
        database: The path of a SQLite file, or a `postgresql://` URL.
        name: Of this learner, among the database's.
        window: How long after a decision its rewards count, such as "7d". It is needed only to
            create the learner. A setting that is given must match the one that is stored.
        horizon: The most steps in a journey. With it, a step is credited with later ones' rewards.
        holdout: The share of decisions that the learner leaves alone, to measure its lift.
        half_life: The time in which evidence loses half of its weight.
        retention: The age past which decisions are deleted. Their counts and lift are kept.
        explore: The share of decisions that is spread evenly. By default, 0.01.
        period: Makes it learn from `total`, such as each "1d"'s revenue, and not from rewards.
            The window is then the longest lag.
        timezone: Where a period starts at midnight, such as "Europe/Berlin". By default, UTC.
        defer_vacuum: Whether erasures leave the rewriting of a SQLite file to `belated vacuum`.
        clock: Returns seconds since the epoch. With it, the model is fitted inside the calls
            and not beside them, so that a simulation is repeatable.
        seed: Fixes this process's random draws.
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
        # Before a file is made. A stored learner may have the period that its zone needs.
        parse(
            Settings,
            {"window": 0.001} | ({"period": "1d"} if timezone and not window else {}) | given,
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
        """Choose among names, or `{"id": name, "features": {...}, "cost": number}`.

        Args:
            context: Numbers, text and booleans in any units, lists of tags, embeddings, and
                dictionaries of those. None and NaN are missing values.
            id: Your own, which makes a retry return the first answer.
            journey: Shared by the steps of one episode.
            subject: The person decided for, who can be held out or forgotten.
            default: The action that the holdout gets. Without it, that is chosen at random.
            taken: An action that was chosen elsewhere, to be recorded and learned from.
            state: With a period, the region or category whose held action is wanted.
            deferred: Whether it counts only once `activate` says that it was shown.
        """
        given = _given(id=id, journey=journey, subject=subject, default=default, taken=taken)
        given |= _given(state=state)
        request = parse(
            Decide, {"actions": actions, "context": context, "deferred": deferred} | given
        )
        decision: Decision = self._engine.call(self.name, Ask.of(request))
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
        """Fill several slots with different actions, the first slot first. The rest is as `decide`.

        Args:
            default: The holdout's ranking. Slots that it lacks follow the order of `actions`.
        """
        given = {"actions": actions, "context": context, "slots": slots, "deferred": deferred}
        request = parse(Rank, given | _given(id=id, subject=subject, default=default))
        ranking: Ranking = self._engine.call(self.name, Ask.of_ranking(request))
        return ranking

    def activate(self, id: str) -> None:
        """Say that a deferred decision has been shown. That must be within its window."""
        self._engine.call(self.name, Mark.of(id, ACTIVATION))

    def withdraw(self, id: str) -> None:
        """Say that a decision was not acted on, so that it is never credited or learned from."""
        self._engine.call(self.name, Mark.of(id, WITHDRAWAL))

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
        """Record what a decision earned, and return its status, such as "counted".

        Args:
            key: Tells a decision's rewards apart. Those with different keys add up.
            at: When it really happened. By default, now.
            replace: Whether this corrects the reward with the same key. Corrections apply in the
                order of arrival, unless they have an `at`.
            action: The one of a ranking's that earned it.
        """
        given = {"value": value, "replace": replace} | _given(key=key, at=at, action=action)
        return str(self._engine.call(self.name, Report.of(id, parse(Reward, given))))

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
        """Credit the subject's latest active decision in the window before `at`, as `reward` does.

        With none, the answer is "unmatched". The credit is fixed when the key first comes.

        Args:
            key: Tells this subject's rewards apart, such as an order's number.
            action: Credits the latest decision that showed it. A ranking needs one.
        """
        given = {"value": value, "replace": replace} | _given(key=key, at=at, action=action)
        report = Report.of_subject(subject, parse(SubjectReward, given))
        return str(self._engine.call(self.name, report))

    def total(
        self,
        value: float,
        *,
        at: date | str | float,
        state: str | int | None = None,
        replace: bool = False,
    ) -> str:
        """Record the amount for a period, and return "counted", "duplicate" or "corrected".

        Args:
            at: Any time in the period. A date, or a time with no offset, is in the learner's zone.
            state: The one that it is for. Without it, the amount is for all.
            replace: Whether a value that the period has had before takes effect again.
        """
        given = {"value": value, "at": at, "state": state, "replace": replace}
        return str(self._engine.call(self.name, Statement.of(parse(Total, given))))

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

        The call is checked whole, and then committed in chunks. A retry with the same ids returns
        the first answers, and finishes a call that was cut short.

        Args:
            contexts: A Polars or pandas frame, or a list of dictionaries.
            ids: A list or a column with one for each row, as is `subjects`.
        """
        return self._engine.decide_many(self.name, actions, contexts, ids, subjects, default)

    def reward_many(self, rows: Any) -> list[str]:
        """Record each row's reward, and return what `reward` would for each.

        Args:
            rows: A Polars or pandas frame, or a list of dictionaries, with `id` or `subject`,
                `value`, and optionally `key`, `at`, `replace` and `action`. It is checked whole
                before any is stored.
        """
        return self._engine.reward_many(self.name, rows)

    def finish(self, journey: str) -> None:
        """Say that a journey has come to its end, so that nothing more could be earned."""
        self._engine.call(self.name, Finish.of(journey))

    def forget(self, subject: str) -> None:
        """Erase a subject's decisions and rewards from the log. The model follows in seconds."""
        self._engine.forget(self.name, subject)

    def change(self, **settings: Length | None) -> dict[str, Any]:
        """Set `window`, `holdout`, `half_life`, `retention` or `explore`. Return the settings."""
        return self._engine.change(self.name, parse(Change, settings))

    def predict(
        self, actions: Sequence[str | Mapping[str, Any]], context: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Return each `action`'s `estimate`, from `low` to `high`, and its `probability`."""
        request = parse(Predict, {"actions": actions, "context": context})
        return self._engine.predict(self.name, request)

    def lookup(self, id: str) -> dict[str, Any]:
        """Return what a decision offered, knew, chose and earned."""
        return self._engine.lookup(self.name, id)

    def status(self, by: str | None = None) -> dict[str, Any]:
        """Return the counts, estimates, lift and warnings. `by` a key, it has `segments` too."""
        return self._engine.status(self.name, by)

    def export(self, path: StrPath) -> int:
        """Write every decision, or period, to a Parquet or CSV file. Return the number of rows."""
        from belated.live.transfer.export import export  # Polars is slow to import

        self._engine.retire(self.name)
        return export(self._engine.database, self.name, path, now=self._engine.time())

    def delete(self) -> None:
        """Delete this learner from the database, with all of its decisions and rewards."""
        self._engine.delete(self.name)

    def close(self) -> None:
        """Release the database. Nothing is lost without it."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
