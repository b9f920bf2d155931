"""The withdrawals that a client has yet to deliver, and the thread that delivers them."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from belated.core.errors import BelatedError
from belated.live.client.connection import LONGEST_PAUSE, Call, Connection, started
from belated.live.client.encoding import segment
from belated.live.errors import NotFoundError, StoreError, UnavailableError

MOST_PENDING = 100_000  # withdrawals in memory, which take about 25 MB
_AT_ONCE = 16  # deliveries, which is few beside what a service takes from its callers
_RETRY_PAUSE = LONGEST_PAUSE / 2  # seconds between rounds of attempts during an outage
_LEAST_TIMEOUT = 1.0  # seconds for a delivery in the background, where nobody waits
_LONGEST_QUIET = 60.0  # seconds, so that a wild Retry-After cannot prolong an outage
_LONGEST_CLOSE = 10.0  # seconds of deliveries at `close`, well within a supervisor's grace
_MOST_LOGGED = 10  # ids in a warning about withdrawals that can do no harm

logger = logging.getLogger("belated")


class Withdrawal(NamedTuple):
    """The withdrawal of a decision that was not acted on.

    Attributes:
        sent: Whether the service may have stored a choice for the call that failed.
        has_callers_id: Whether the caller gave the id, so that another call may have used it.
        is_step: Whether it is in a journey, whose subject it may have taken.
    """

    id: str
    subject: str | None
    sent: bool
    has_callers_id: bool = False
    is_step: bool = False


class WithdrawalQueue:
    """A bounded queue of withdrawals, with a thread that delivers them.

    Those whose request was sent go first, since only they can teach the learner something false.
    The others keep their rewards from counting as early, or from joining a later decision.

    Attributes:
        on_kept: Is called with an id that is not withdrawn, because the service has answered
            another call with it.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sent: dict[str, Withdrawal] = {}
        self._unsent: dict[str, Withdrawal] = {}
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._is_delivering = self._last_succeeded = False
        self.on_kept: Callable[[str], object] = lambda _: None

    def __len__(self) -> int:
        return len(self._sent) + len(self._unsent)

    def add(self, withdrawals: Iterable[Withdrawal]) -> None:
        """Queue withdrawals, to be delivered as soon as the service answers."""
        with self._lock:
            for withdrawal in withdrawals:
                if withdrawal.sent:
                    self._unsent.pop(withdrawal.id, None)
                if withdrawal.id not in self._sent:
                    self._queue_of(withdrawal)[withdrawal.id] = withdrawal
            if self._closing.is_set():
                self._drop(len(self), "the client is closed")
            elif len(self) > MOST_PENDING:  # drop a tenth at once, to spare the log
                self._drop(len(self) - MOST_PENDING * 9 // 10, f"over {MOST_PENDING:,} are owed")
            if self and not self._is_delivering:
                threading.Thread(target=self._run, name="belated-withdrawals", daemon=True).start()
                self._is_delivering = True

    def flush(self, call: Call, ids: Iterable[str] = (), subjects: Collection[str] = ()) -> None:
        """Deliver at once the pending withdrawals of these ids and subjects."""
        if not self:
            return
        with self._lock:
            due = [one for id in ids if (one := self._sent.get(id) or self._unsent.get(id))]
            if subjects:
                due += [
                    one for one in self._sent.values() if one.is_step or one.subject in subjects
                ]
        for withdrawal in due:
            if self._is_pending(withdrawal):
                self._deliver(withdrawal, call.deadline)
            if call.is_long:
                call.deadline = time.monotonic() + self._connection.timeout

    def clear(self) -> None:
        """Drop every pending withdrawal, since the learner is gone."""
        with self._lock:
            self._sent.clear()
            self._unsent.clear()

    def close(self) -> None:
        """Deliver what can be delivered, log the rest, and close the connection."""
        if self._connection.is_inherited:
            return
        self._closing.set()
        end, cause = time.monotonic() + _LONGEST_CLOSE, "the client was closed"
        try:
            while self and time.monotonic() < end:
                self._deliver_some(time.monotonic() + self._connection.timeout)
        except BelatedError as error:
            cause += f", and {error}"
        finally:
            with self._lock:
                self._drop(len(self), cause)
            self._connection.close()

    def _run(self) -> None:
        connection, pause = self._connection, 0.0
        while True:
            quiet = min(connection.quiet_until - time.monotonic(), _LONGEST_QUIET)
            self._closing.wait(max(pause, quiet))
            with self._lock:
                if self._closing.is_set() or not self:
                    self._is_delivering = False
                    return
            pause = _RETRY_PAUSE
            try:
                self._deliver_some(time.monotonic() + max(connection.timeout, _LEAST_TIMEOUT))
                pause = 0.0
            except (UnavailableError, StoreError):
                continue
            except Exception:  # an outage may end only when this thread gets through
                logger.exception("A withdrawal failed, and will be tried again")

    def _deliver_some(self, deadline: float) -> None:
        """Deliver the first few together, so that they share a commit. In an outage, try one."""
        with self._lock:
            pending = chain(self._sent.values(), self._unsent.values())
            withdrawals = [*islice(pending, _AT_ONCE if self._last_succeeded else 1)]
        self._last_succeeded = False
        outcomes = [started(partial(self._deliver, one, deadline)) for one in withdrawals]
        for outcome in wait(outcomes).done:
            outcome.result()
        self._last_succeeded = True

    def _queue_of(self, withdrawal: Withdrawal) -> dict[str, Withdrawal]:
        return self._sent if withdrawal.sent else self._unsent

    def _is_pending(self, withdrawal: Withdrawal) -> bool:
        return self._queue_of(withdrawal).get(withdrawal.id) is withdrawal

    def _deliver(self, withdrawal: Withdrawal, deadline: float) -> None:
        route = f"/decisions/{segment(withdrawal.id)}"
        may_be_anothers = withdrawal.has_callers_id and not withdrawal.sent
        try:
            if may_be_anothers and self._is_stored(route, deadline):
                self.on_kept(withdrawal.id)
            else:
                self._connection.send(Call(deadline), "POST", f"{route}/withdraw")
        except (UnavailableError, StoreError):
            raise
        except BelatedError as error:
            self._connection.is_down = False  # so that callers meet the refusal too
            _log_dropped([withdrawal], str(error))
        with self._lock:
            if self._is_pending(withdrawal):
                del self._queue_of(withdrawal)[withdrawal.id]

    def _is_stored(self, route: str, deadline: float) -> bool:
        with suppress(NotFoundError):
            return bool(self._connection.send(Call(deadline), "GET", route))
        return False

    def _drop(self, count: int, cause: str) -> None:
        dropped = [*islice(chain(self._unsent.values(), self._sent.values()), count)]
        for withdrawal in dropped:
            del self._queue_of(withdrawal)[withdrawal.id]
        _log_dropped(dropped, cause)


def _log_dropped(withdrawals: list[Withdrawal], cause: str) -> None:
    if sent := [one.id for one in withdrawals if one.sent]:
        logger.error(
            "Decisions that were not acted on may be stored, and were not withdrawn: %s. "
            "Call withdraw() for each of %r",
            *(cause, sent),
        )
    if unsent := [one.id for one in withdrawals if not one.sent]:
        logger.warning(
            "%d fallbacks that never reached the service were not withdrawn: %s. "
            "Their rewards will count as early. The first are %r",
            *(len(unsent), cause, unsent[:_MOST_LOGGED]),
        )
