"""The ids that the client owes a withdrawal, and the thread that delivers them."""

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
from belated.live.client.checks import segment
from belated.live.client.connection import LONGEST_PAUSE, Call, Connection, started
from belated.live.errors import NotFoundError, StoreError, UnavailableError

MOST_OWED = 100_000  # about 25 MB
_AT_ONCE = 16  # deliveries, which is few beside what a service takes from its callers
_LEAST_TIMEOUT = 1.0  # seconds for a delivery in the background, where nobody waits
_LONGEST_QUIET = 60.0  # seconds, so that a wild Retry-After cannot prolong an outage
_LONGEST_CLOSE = 10.0  # seconds of deliveries, well within a supervisor's grace
_SHOWN = 10  # ids in a message, of those that can do no harm

logger = logging.getLogger("belated")


class Debt(NamedTuple):
    """A decision that was not acted on.

    Attributes:
        sent: Whether the service may have stored a choice for the call that failed.
        is_callers: Whether the caller gave the id, so that another call may have used it.
        is_step: Whether it is in a journey, whose subject it may have taken.
    """

    id: str
    subject: str | None
    sent: bool
    is_callers: bool = False
    is_step: bool = False


class Withdrawals:
    """Those that were sent come first, since only they can teach the learner something false.

    The others keep their rewards from counting as early, or from joining a later decision.

    Attributes:
        on_kept: Is told of an id that stands, because another call has had it answered.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sent: dict[str, Debt] = {}
        self._unsent: dict[str, Debt] = {}
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._is_delivering = self._is_flowing = False
        self.on_kept: Callable[[str], object] = lambda _: None

    def __len__(self) -> int:
        return len(self._sent) + len(self._unsent)

    def owe(self, debts: Iterable[Debt]) -> None:
        """Withdraw these in the background, as soon as the service answers."""
        with self._lock:
            for debt in debts:
                if debt.sent:
                    self._unsent.pop(debt.id, None)
                if debt.id not in self._sent:
                    (self._sent if debt.sent else self._unsent)[debt.id] = debt
            if self._closing.is_set():
                self._drop(len(self), "the client is closed")
            elif len(self) > MOST_OWED:  # a tenth more, so that the log is not flooded
                self._drop(len(self) - MOST_OWED * 9 // 10, f"over {MOST_OWED:,} are owed")
            if self and not self._is_delivering:
                threading.Thread(target=self._run, name="belated-withdrawals", daemon=True).start()
                self._is_delivering = True

    def settle(self, call: Call, ids: Iterable[str] = (), subjects: Collection[str] = ()) -> None:
        """Deliver now what is owed of these ids, and of these subjects' decisions."""
        if not self:
            return
        with self._lock:
            due = [debt for id in ids if (debt := self._sent.get(id) or self._unsent.get(id))]
            if subjects:
                due += [
                    one for one in self._sent.values() if one.is_step or one.subject in subjects
                ]
        for debt in due:
            if self._is_owed(debt):
                self._deliver(debt, call.deadline)
            if call.is_long:
                call.deadline = time.monotonic() + self._connection.timeout

    def clear(self) -> None:
        """Owe nothing, since the learner is gone."""
        with self._lock:
            self._sent.clear()
            self._unsent.clear()

    def close(self) -> None:
        """Deliver what can be, log the rest, and close the connection."""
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
            pause = LONGEST_PAUSE / 2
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
            owed = chain(self._sent.values(), self._unsent.values())
            debts = [*islice(owed, _AT_ONCE if self._is_flowing else 1)]
        self._is_flowing = False
        outcomes = [started(partial(self._deliver, debt, deadline)) for debt in debts]
        for outcome in wait(outcomes).done:
            outcome.result()
        self._is_flowing = True

    def _is_owed(self, debt: Debt) -> bool:
        return (self._sent if debt.sent else self._unsent).get(debt.id) is debt

    def _deliver(self, debt: Debt, deadline: float) -> None:
        route = f"/decisions/{segment(debt.id)}"
        try:
            if debt.is_callers and not debt.sent and self._is_stored(route, deadline):
                self.on_kept(debt.id)
            else:
                self._connection.send(Call(deadline), "POST", f"{route}/withdraw")
        except (UnavailableError, StoreError):
            raise
        except BelatedError as error:
            self._connection.is_down = False  # so that callers meet the refusal too
            _log([debt], str(error))
        with self._lock:
            if self._is_owed(debt):
                del (self._sent if debt.sent else self._unsent)[debt.id]

    def _is_stored(self, route: str, deadline: float) -> bool:
        with suppress(NotFoundError):
            return bool(self._connection.send(Call(deadline), "GET", route))
        return False

    def _drop(self, count: int, cause: str) -> None:
        dropped = [*islice(chain(self._unsent.values(), self._sent.values()), count)]
        for debt in dropped:
            del (self._sent if debt.sent else self._unsent)[debt.id]
        _log(dropped, cause)


def _log(debts: list[Debt], cause: str) -> None:
    if sent := [one.id for one in debts if one.sent]:
        logger.error(
            "Decisions that were not acted on may be stored, and were not withdrawn: %s. "
            "Call withdraw() for each of %r",
            *(cause, sent),
        )
    if unsent := [one.id for one in debts if not one.sent]:
        logger.warning(
            "%d fallbacks that never reached the service were not withdrawn: %s. "
            "Their rewards will count as early. The first are %r",
            *(len(unsent), cause, unsent[:_SHOWN]),
        )
