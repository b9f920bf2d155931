"""Asks for a decision or a ranking, and falls back to its default when the service is down."""

import threading
import uuid
from collections import OrderedDict
from typing import Any

from belated.core.errors import quote
from belated.live.api.answers import (
    Decision,
    FallbackDecision,
    FallbackRanking,
    Ranking,
    default_ranking,
)
from belated.live.api.names import (
    LONGEST_KEY,
    MOST_ACTIONS,
    MOST_SLOTS,
    check_offered,
    check_once,
    check_room,
    id_of,
)
from belated.live.client.connection import Connection
from belated.live.client.encoding import dumps
from belated.live.client.withdrawals import MOST_PENDING, Withdrawal, WithdrawalQueue, logger
from belated.live.errors import ConflictError, RefusalError, StoreError, UnavailableError

_MOST_ANSWERS = 10_000  # remembered under callers' own ids; a repeat comes soon, if ever

Answer = Decision | Ranking


class Choices:
    """Makes the calls of `decide` and `rank`.

    An id that this client has answered lately gets the same answer again, even in an outage.

    Attributes:
        answers: The service's latest answers to callers' own ids.
        fallbacks: The latest defaults that were given in its place.
    """

    def __init__(self, connection: Connection, withdrawals: WithdrawalQueue) -> None:
        self._connection, self._withdrawals = connection, withdrawals
        self.answers, self.fallbacks = _RecentAnswers(_MOST_ANSWERS), _RecentAnswers(MOST_PENDING)
        withdrawals.on_kept = self.fallbacks.discard

    def choose(self, request: dict[str, Any], own_id: str | None) -> Any:
        """Return a `Ranking` if the request has `slots`, and otherwise a `Decision`."""
        connection, call = self._connection, self._connection.call()
        id = str(uuid.uuid4()) if own_id is None else id_of("id", own_id)
        if first := self.fallbacks.get(id):  # the service's answer would never be learned from
            return _repeated(first, request)
        kind, route = (Ranking, "/rankings") if "slots" in request else (Decision, "/decisions")
        if "default" in request and connection.is_down and self._withdrawals:
            return self._fall_back(request, Withdrawal(id, None, False, own_id is not None))
        try:
            content = connection.send(call, "POST", route, dumps(request | {"id": id})).content()
        except (UnavailableError, StoreError) as error:
            sent = call.unsure or isinstance(error, StoreError)
            subject = subject if isinstance(subject := request.get("subject"), str) else None
            withdrawal = Withdrawal(id, subject, sent, own_id is not None, "journey" in request)
            if "default" not in request:
                if sent and own_id is None:  # nobody can repeat it, or act on it
                    self._withdrawals.add([withdrawal])
                raise
            if not connection.is_down:
                logger.warning("Decisions that have a default get it for now: %s", error)
            connection.is_down = True
            return self._fall_back(request, withdrawal)
        answer = kind(*(content[field] for field in kind.__match_args__))
        if own_id is not None:
            self.answers.add(answer)
        return answer

    def _fall_back(self, request: dict[str, Any], withdrawal: Withdrawal) -> Answer:
        actions = _default_actions(request)
        if first := self.answers.get(withdrawal.id):
            return _repeated(first, request)
        answer: Answer = FallbackDecision(withdrawal.id, actions[0], None)
        if "slots" in request:
            answer = FallbackRanking(withdrawal.id, actions, None)
        self.fallbacks.add(answer)
        self._withdrawals.add([withdrawal])
        return answer


def _repeated(first: Answer, request: dict[str, Any]) -> Answer:
    """Return an id's first answer, or refuse a request that plainly differs from the first."""
    slots, shown = (
        (len(first.actions), first.actions)
        if isinstance(first, Ranking)
        else (None, [first.action])
    )
    if slots != request.get("slots") or not {*shown} <= {*_offered_names(request)}:
        raise ConflictError(f"the id {quote(first.id)} was used for another request; use a new id")
    return first


class _RecentAnswers:
    """The latest answers, by id. A ranking is copied, since its caller may change the lists."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._answers = OrderedDict[str, Answer]()

    def get(self, id: str) -> Answer | None:
        answer = self._answers.get(id)
        return answer and _copied(answer)

    def add(self, answer: Answer) -> None:
        with self._lock:
            self._answers[answer.id] = _copied(answer)
            if len(self._answers) > self._most:
                self._answers.popitem(last=False)

    def discard(self, id: str) -> None:
        with self._lock:
            self._answers.pop(id, None)

    def clear(self) -> None:
        with self._lock:
            self._answers.clear()


def _copied(answer: Answer) -> Answer:
    if isinstance(answer, Decision):
        return answer
    chances = answer.probabilities
    return type(answer)(answer.id, [*answer.actions], chances and [*chances])


def _offered_names(request: dict[str, Any]) -> list[str]:
    """Return the names of a request's actions, checked as the service would check them."""
    if not isinstance(actions := request["actions"], list):
        raise RefusalError(f"actions should be a list, not {quote(actions)}")
    if not actions:
        raise RefusalError("actions is empty; give at least one")
    if len(actions) > MOST_ACTIONS:
        raise RefusalError(f"actions has over {MOST_ACTIONS:,} entries; give fewer")
    names: list[Any] = [one.get("id") if isinstance(one, dict) else one for one in actions]
    for place, name in enumerate(names):
        if not _is_text(name):
            raise RefusalError(
                f"actions.{place} should be a name of 1 to {LONGEST_KEY} characters, or an object "
                f"with one as its id, not {quote(actions[place])}"
            )
    check_once(names, "the action", "offer each once")
    return names


def _default_actions(request: dict[str, Any]) -> list[str]:
    """Return the default action for each slot, checked as the service would check it."""
    names, default = _offered_names(request), request["default"]
    for field in ("subject", "journey"):
        if field in request:
            id_of(field, request[field])
    if "slots" not in request:
        check_offered("default", [default], names)
        check_offered("taken", chosen := [request.get("taken", default)], names)
        return chosen
    if type(slots := request["slots"]) not in (int, float) or slots not in range(1, MOST_SLOTS + 1):
        raise RefusalError(
            f"slots should be a whole number from 1 to {MOST_SLOTS}, not {quote(slots)}"
        )
    check_room(int(slots), names)
    check_offered("default", default := default if isinstance(default, list) else [default], names)
    check_once(default, "the default", "give each slot another")
    return default_ranking(default, names, int(slots))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= LONGEST_KEY
