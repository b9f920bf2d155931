"""`belated.Client`: the methods of `Learner`, each as a request to a service."""

import numbers
import weakref
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from belated.core.errors import BelatedError, quote
from belated.core.files import StrPath
from belated.live.api.answers import Decision, Ranking
from belated.live.api.names import id_of, name_of
from belated.live.client import batches
from belated.live.client.choices import Choices
from belated.live.client.connection import Connection
from belated.live.client.encoding import (
    actions_of,
    context_of,
    dumps,
    given,
    moment,
    plain,
    segment,
    settings_of,
)
from belated.live.client.withdrawals import WithdrawalQueue, logger
from belated.live.errors import NotFoundError, StoreError, UnavailableError
from belated.live.transfer import target

if TYPE_CHECKING:
    import polars as pl

Length = str | float | timedelta
_LONGEST_TIMEOUT = 86_400  # seconds


class Client:
    """A learner of a running `belated serve`, with the methods, answers and errors of `Learner`.

    It needs the `client` extra, and loads no NumPy or Numba. It is a context manager, and any
    number of threads may share it. Open one for each process, after any fork.

    A request that fails is retried with the same id. When no more attempts fit in `timeout`, the
    call raises a `BelatedError` whose `code` is `"unavailable"`. If the service is down, the client
    opens all the same, and `decide` and `rank` return their `default`. The id of such a fallback is
    withdrawn in the background, so that the service never learns from a choice that was not shown.

    Args:
        url: The service's address, such as `"http://127.0.0.1:8000"`. Redirects and the
            environment's proxies are not followed.
        name: The name of the learner, among the service's.
        window: As for `Learner`: it is needed only to create the learner.
        token: The service's `BELATED_TOKEN`. With its read token, give no settings.
        timeout: Seconds for a whole call, with its retries. Bulk calls, `export`, `forget` and
            `delete` go on for up to an hour while the service is alive.
        **settings: The other settings of `Learner`, such as `holdout`, which must match those
            stored. `clock`, `seed` and `defer_vacuum` do not apply.

    Attributes:
        name: The learner's name.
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
        self._withdrawals = WithdrawalQueue(self._connection)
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
        """Choose an action, and return a `Decision`, as `Learner.decide` does.

        In an outage, a call with a `default` returns it, or else `taken`, with `fallback` true and
        no probability. A call with no default raises.
        """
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
        """Fill several slots, and return a `Ranking`, as `Learner.rank` does.

        In an outage, a call with a `default` returns it, with `fallback` true and no probabilities.
        A call with no default raises.
        """
        request = _question(actions, context) | given(subject=subject, default=default)
        request |= {"slots": plain(slots, "slots"), "deferred": plain(deferred, "deferred")}
        ranking: Ranking = self._choices.choose(request, id)
        return ranking

    def activate(self, id: str) -> None:
        """Record that a deferred decision was shown. This client's own fallbacks are ignored."""
        call, id = self._connection.call(), id_of("the decision's id", id)
        if not self._choices.fallbacks.get(id):
            self._connection.send(call, "POST", f"/decisions/{segment(id)}/activate")

    def withdraw(self, id: str) -> None:
        """Record that a decision was not acted on, as `Learner.withdraw` does."""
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
        """Record what a decision earned, and return its status, as `Learner.reward` does.

        If the first answer is lost, the reward is stored once and the status is `"duplicate"`. A
        reward for a fallback is `"withdrawn"`. Rewards are not queued: if the call raises, send it
        again later with the same `key`.
        """
        call, route = self._connection.call(), f"/decisions/{_decision(id)}/rewards"
        body = _reward(value, key, at, replace, action)
        self._withdrawals.flush(call, ids=[id])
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
        """Reward a subject's latest active decision, as `Learner.reward_subject` does."""
        call, route = self._connection.call(), f"/subjects/{_subject(subject)}/rewards"
        body = _reward(value, key, at, replace, action)
        self._withdrawals.flush(call, subjects=[subject])
        return str(self._connection.send(call, "POST", route, body).content()["status"])

    def total(
        self,
        value: float,
        *,
        at: date | str | float,
        state: str | int | None = None,
        replace: bool = False,
    ) -> str:
        """Record a period's total, and return its status, as `Learner.total` does.

        If the first answer is lost, the status is `"duplicate"`.
        """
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
        """Choose for each row, and return a Polars frame, as `Learner.decide_many` does.

        In an outage it raises, and does not fall back. A call over 64 MiB goes in parts, each
        checked and decided by itself, and a refusal then says which rows are stored.
        """
        parts = self._connection, self._withdrawals
        return batches.decide_many(*parts, actions, contexts, ids, subjects, default)

    def reward_many(self, rows: Any) -> list[str]:
        """Record each row's reward, and return their statuses, as `Learner.reward_many` does."""
        return batches.reward_many(self._connection, self._withdrawals, rows)

    def finish(self, journey: str) -> None:
        """Record that a journey has ended, as `Learner.finish` does."""
        route = f"/journeys/{segment(id_of('the journey', journey))}/finish"
        self._connection.send(self._connection.call(), "POST", route)

    def forget(self, subject: str) -> None:
        """Erase a subject's decisions and rewards, as `Learner.forget` does."""
        call, route = self._connection.call(is_long=True), f"/subjects/{_subject(subject)}"
        self._withdrawals.flush(call, subjects=[subject])  # or their ids would be stored anew
        self._choices.answers.clear()
        self._connection.send(call, "DELETE", route)

    def change(self, **settings: Length | None) -> dict[str, Any]:
        """Change some settings, and return them all, as `Learner.change` does."""
        return dict(self._ask("PATCH", "", dumps(settings_of(settings))))

    def predict(
        self, actions: Sequence[str | Mapping[str, Any]], context: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Return each action's estimate and probability, as `Learner.predict` does."""
        return list(self._ask("POST", "/predictions", dumps(_question(actions, context))))

    def lookup(self, id: str) -> dict[str, Any]:
        """Return what a decision offered, knew, chose and earned, as `Learner.lookup` does."""
        call, route = self._connection.call(), f"/decisions/{_decision(id)}"
        self._withdrawals.flush(call, ids=[id])
        return dict(self._connection.send(call, "GET", route).content())

    def status(self, by: str | None = None) -> dict[str, Any]:
        """Return the counts, estimates, lift and warnings, as `Learner.status` does."""
        return dict(self._ask("GET", "" if by is None else f"?by={segment(id_of('by', by))}"))

    def export(self, path: StrPath) -> int:
        """Download the file that `Learner.export` writes, and return the number of rows.

        The file is written on this machine, and appears only once it is whole.
        """
        suffix = target.suffix_of(path)
        with target.opened(path) as file:
            call = self._connection.call(is_long=True)
            reply = self._connection.send(call, "GET", f"/export?format={suffix[1:]}", sink=file)
            if not (rows := reply.headers.get("belated-rows", "")).isdecimal():
                raise reply.foreign()
            return int(rows)

    def delete(self) -> None:
        """Delete this learner from the service, as `Learner.delete` does."""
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
        """Deliver the pending withdrawals, log any that fail, and release the connections."""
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
    return {"actions": actions_of(actions), "context": context_of(context)}


def _reward(value: Any, key: Any, at: Any, replace: Any, action: Any) -> bytes:
    needed = {"value": plain(value, "value"), "replace": plain(replace, "replace")}
    return dumps(needed | given(key=key, at=moment(at), action=action))
