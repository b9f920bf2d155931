"""`belated.Client`: the methods of `Learner`, each as a request to a service."""

import numbers
import weakref
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.live.answers import Decision, Ranking
from belated.live.client import batches, download
from belated.live.client.checks import segment
from belated.live.client.choices import Choices
from belated.live.client.connection import Connection
from belated.live.client.encoding import actions_of, dumps, facts, given, moment, plain, settings_of
from belated.live.client.withdrawals import Withdrawals, logger
from belated.live.errors import NotFoundError, StoreError, UnavailableError
from belated.live.names import id_of, name_of

if TYPE_CHECKING:
    import polars as pl

Length = str | float | timedelta
_LONGEST_TIMEOUT = 86_400  # seconds


class Client:
    """A learner of a running `belated serve`, with the methods, answers and errors of `Learner`.

    It retries what fails, with the same ids. If the service is down, it opens all the same, and
    `decide` and `rank` return their `default`. Any number of threads may share a client.

    Args:
        url: The service's address, such as "http://127.0.0.1:8000".
        name: Of the learner, among the service's.
        window: As for `Learner`: it is needed only to create the learner.
        token: The service's `BELATED_TOKEN`.
        timeout: Seconds for a whole call, with its retries. Bulk calls, `export`, `forget` and
            `delete` go on for longer while the service is at work on them.
        settings: The others of `Learner`, such as `holdout`. They must match those stored.
    """

    def __init__(
        self,
        url: str,
        name: str = "default",
        window: Any = None,
        *,
        token: str | None = None,
        timeout: float | timedelta = 5.0,
        **settings: Any,
    ) -> None:
        self.name = name_of("the learner's name", name)
        settings = given(**settings_of({"window": window} | settings))
        self._connection = Connection(url, self.name, token, _seconds(timeout), settings)
        self._withdrawals = Withdrawals(self._connection)
        self._choices = Choices(self._connection, self._withdrawals)
        self._close = weakref.finalize(self, self._withdrawals.close)
        try:
            self._connection.open(self._connection.call().deadline)
        except (UnavailableError, StoreError) as error:
            logger.warning("The learner %r will be opened when it can be: %s", self.name, error)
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
        """Choose an action. In an outage, return `default`, with `fallback` true."""
        request = _question(actions, context) | {"deferred": plain(deferred, "deferred")}
        request |= given(
            journey=journey, subject=subject, default=default, taken=taken, state=state
        )
        decision: Decision = self._choices.choose(request, id)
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
        """Fill several slots. In an outage, return `default`, with `fallback` true."""
        request = _question(actions, context) | given(subject=subject, default=default)
        request |= {"slots": plain(slots, "slots"), "deferred": plain(deferred, "deferred")}
        ranking: Ranking = self._choices.choose(request, id)
        return ranking

    def activate(self, id: str) -> None:
        """Say that a deferred decision has been shown. For this client's fallback, do nothing."""
        call, id = self._connection.call(), id_of("the decision's id", id)
        if not self._choices.fallbacks.get(id):
            self._connection.send(call, "POST", f"/decisions/{segment(id)}/activate")

    def withdraw(self, id: str) -> None:
        """Say that a decision was not acted on, so that it is never credited or learned from."""
        route = f"/decisions/{_decision(id)}/withdraw"
        self._connection.send(self._connection.call(), "POST", route)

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
        """Record what a decision earned. If the first answer is lost, the status is "duplicate"."""
        call, route = self._connection.call(), f"/decisions/{_decision(id)}/rewards"
        body = _reward(value, key, at, replace, action)
        self._withdrawals.settle(call, ids=[id])
        return str(self._connection.send(call, "POST", route, body).content()["status"])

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
        """Credit the subject's latest active decision in the window before `at`."""
        call, route = self._connection.call(), f"/subjects/{_subject(subject)}/rewards"
        body = _reward(value, key, at, replace, action)
        self._withdrawals.settle(call, subjects=[subject])
        return str(self._connection.send(call, "POST", route, body).content()["status"])

    def total(
        self,
        value: float,
        *,
        at: date | str | float,
        state: str | int | None = None,
        replace: bool = False,
    ) -> str:
        """Record a period's amount. If the first answer is lost, the status is "duplicate"."""
        body = {"value": plain(value, "value"), "replace": plain(replace, "replace")}
        body |= given(at=moment(at), state=state)
        return str(self._ask("POST", "/totals", dumps(body))["status"])

    def decide_many(
        self,
        actions: Sequence[str | Mapping[str, Any]],
        contexts: Any,
        *,
        ids: Any = None,
        subjects: Any = None,
        default: str | None = None,
    ) -> "pl.DataFrame":
        """Choose for each row, and return a Polars frame. In an outage it does not fall back."""
        parts = self._connection, self._withdrawals
        return batches.decide_many(*parts, actions, contexts, ids, subjects, default)

    def reward_many(self, rows: Any) -> list[str]:
        """Record each row's reward, and return what `reward` would for each."""
        return batches.reward_many(self._connection, self._withdrawals, rows)

    def finish(self, journey: str) -> None:
        """Say that a journey has come to its end, so that nothing more could be earned."""
        route = f"/journeys/{segment(id_of('the journey', journey))}/finish"
        self._connection.send(self._connection.call(), "POST", route)

    def forget(self, subject: str) -> None:
        """Erase a subject's decisions and rewards from the log. The model follows in seconds."""
        call, route = self._connection.call(is_long=True), f"/subjects/{_subject(subject)}"
        self._withdrawals.settle(call, subjects=[subject])  # or their ids would be stored anew
        self._choices.answers.clear()
        self._connection.send(call, "DELETE", route)

    def change(self, **settings: Length | None) -> dict[str, Any]:
        """Set `window`, `holdout`, `half_life`, `retention` or `explore`. Return the settings."""
        return dict(self._ask("PATCH", "", dumps(settings_of(settings))))

    def predict(
        self, actions: Sequence[str | Mapping[str, Any]], context: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Return each `action`'s `estimate`, from `low` to `high`, and its `probability`."""
        return list(self._ask("POST", "/predictions", dumps(_question(actions, context))))

    def lookup(self, id: str) -> dict[str, Any]:
        """Return what a decision offered, knew, chose and earned."""
        call, route = self._connection.call(), f"/decisions/{_decision(id)}"
        self._withdrawals.settle(call, ids=[id])
        return dict(self._connection.send(call, "GET", route).content())

    def status(self, by: str | None = None) -> dict[str, Any]:
        """Return the counts, estimates, lift and warnings, and segments `by` a context's key."""
        return dict(self._ask("GET", "" if by is None else f"?by={segment(id_of('by', by))}"))

    def export(self, path: StrPath) -> int:
        """Write every decision, or period, to a Parquet or CSV file here. Return the rows."""
        return download.export(self._connection, path)

    def delete(self) -> None:
        """Delete this learner from the service, with all of its decisions and rewards."""
        call = self._connection.call(is_long=True)
        try:
            self._connection.send(call, "DELETE", f"?confirm={segment(self.name)}")
        except NotFoundError:
            if not call.unsure:  # or else an attempt whose answer was lost has done it
                raise
        self._withdrawals.clear()
        self._choices.answers.clear()
        self._choices.fallbacks.clear()

    def close(self) -> None:
        """Deliver the withdrawals that are owed, or log them, and release the connections."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r}, {self.name!r})"

    def _ask(self, method: str, route: str, body: bytes | None = None) -> Any:
        return self._connection.send(self._connection.call(), method, route, body).content()


def _seconds(timeout: Any) -> float:
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    is_number = isinstance(seconds, numbers.Real) and not isinstance(seconds, bool)
    if not (is_number and 0 < seconds <= _LONGEST_TIMEOUT):
        raise BelatedError(
            f"timeout should be seconds, above 0 and up to a day, not {quote(timeout)}"
        )
    return float(seconds)


def _decision(id: str) -> str:
    return segment(id_of("the decision's id", id))


def _subject(subject: str) -> str:
    return segment(id_of("the subject", subject))


def _question(actions: Any, context: Any) -> dict[str, Any]:
    return {"actions": actions_of(actions), "context": facts(context)}


def _reward(value: Any, key: Any, at: Any, replace: Any, action: Any) -> bytes:
    needed = {"value": plain(value, "value"), "replace": plain(replace, "replace")}
    return dumps(needed | given(key=key, at=moment(at), action=action))
