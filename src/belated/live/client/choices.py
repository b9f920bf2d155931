"""Asking for a decision or a ranking, and answering it here when the service cannot."""

import threading
import uuid
from collections import OrderedDict
from typing import Any

from belated.core.errors import quote
from belated.live.answers import Decision, FallbackDecision, FallbackRanking, Ranking
from belated.live.client import checks
from belated.live.client.connection import Connection
from belated.live.client.encoding import dumps
from belated.live.client.withdrawals import MOST_OWED, Debt, Withdrawals, logger
from belated.live.errors import ConflictError, StoreError, UnavailableError
from belated.live.names import id_of

_MOST_ANSWERS = 10_000  # to callers' own ids. Repeats come soon after the first, if ever

Answer = Decision | Ranking


class Choices:
    """An id that this client has answered lately gets the same answer again, outage or not."""

    def __init__(self, connection: Connection, withdrawals: Withdrawals) -> None:
        self._connection, self._withdrawals = connection, withdrawals
        self.answers, self.fallbacks = _Latest(_MOST_ANSWERS), _Latest(MOST_OWED)
        withdrawals.on_kept = self.fallbacks.discard

    def choose(self, request: dict[str, Any], own_id: str | None) -> Any:
        """Return the answer to a request in plain values. One with `slots` is for a ranking."""
        connection, call = self._connection, self._connection.call()
        id = str(uuid.uuid4()) if own_id is None else id_of("id", own_id)
        if first := self.fallbacks.get(id):  # the service's answer would never be learned from
            return _repeated(first, request)
        kind, route = (Ranking, "/rankings") if "slots" in request else (Decision, "/decisions")
        if "default" in request and connection.is_down and self._withdrawals:
            return self._fall_back(request, Debt(id, None, False, own_id is not None))
        try:
            content = connection.send(call, "POST", route, dumps(request | {"id": id})).content()
        except (UnavailableError, StoreError) as error:
            sent = call.unsure or isinstance(error, StoreError)
            subject = subject if isinstance(subject := request.get("subject"), str) else None
            debt = Debt(id, subject, sent, own_id is not None, "journey" in request)
            if "default" not in request:
                if sent and own_id is None:  # nobody can repeat it, or act on it
                    self._withdrawals.owe([debt])
                raise
            if not connection.is_down:
                logger.warning("Decisions that have a default get it for now: %s", error)
            connection.is_down = True
            return self._fall_back(request, debt)
        answer = kind(*(content[field] for field in kind.__match_args__))
        if own_id is not None:
            self.answers.add(answer)
        return answer

    def _fall_back(self, request: dict[str, Any], debt: Debt) -> Answer:
        actions = checks.defaults(request)
        if first := self.answers.get(debt.id):
            return _repeated(first, request)
        answer: Answer = FallbackDecision(debt.id, actions[0], None)
        if "slots" in request:
            answer = FallbackRanking(debt.id, actions, None)
        self.fallbacks.add(answer)
        self._withdrawals.owe([debt])
        return answer


def _repeated(first: Answer, request: dict[str, Any]) -> Answer:
    """Return an id's first answer, unless this is plainly another request."""
    slots, shown = (
        (len(first.actions), first.actions)
        if isinstance(first, Ranking)
        else (None, [first.action])
    )
    if slots != request.get("slots") or not {*shown} <= {*checks.offered(request)}:
        raise ConflictError(f"the id {quote(first.id)} was used for another request; use a new id")
    return first


class _Latest:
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
