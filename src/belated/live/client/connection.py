"""The connection to one learner of a service, which retries each request until a deadline."""

import os
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

from belated.core.errors import BelatedError, quote
from belated.core.extras import require
from belated.live.client.encoding import dumps
from belated.live.client.replies import LATE, NoReplyError, Reply, Request
from belated.live.errors import CLOSED, NotFoundError, UnavailableError

_FIRST_PAUSE, LONGEST_PAUSE = 0.02, 0.5  # seconds between attempts, which double
_LAST_TRY = 0.05  # seconds before the deadline that are kept for the last attempt
_HEALTH_TIMEOUT = 2.0  # seconds at least for /healthz, since a long call keeps the service busy
# Seconds at most for a long call. Behind a proxy, another process may be answering /healthz.
_LONGEST_CALL = 3600.0
_jitter = random.SystemRandom().uniform  # which leaves the application's seeded stream alone

_T = TypeVar("_T")


def started(work: Callable[[], _T]) -> Future[_T]:
    """Run a function in a daemon thread, which a caller can abandon, and return its future."""
    outcome = Future[_T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="belated-request", daemon=True).start()
    except RuntimeError:  # Python is exiting, or is out of threads
        run()
    return outcome


@dataclass
class Call:
    """One request, through all of its attempts.

    Attributes:
        deadline: When to give up, on `time.monotonic`.
        is_long: Whether an attempt may outlast the deadline, while the service is alive.
        unsure: Whether an attempt that failed may still have been stored.
    """

    deadline: float
    is_long: bool = False
    unsure: bool = False


class Connection:
    """Opens a learner, and sends requests to its routes. Any number of threads may share it.

    Attributes:
        is_down: Whether a decision has fallen back since a request last succeeded.
        quiet_until: When the latest `Retry-After` ends, on `time.monotonic`.
    """

    def __init__(
        self, url: str, name: str, token: str | None, timeout: float, settings: dict[str, Any]
    ) -> None:
        require("client")
        from belated.live.client.transport import Transport

        self._transport = Transport(url, token)
        self.url, self.name, self.timeout = self._transport.url, name, timeout
        self._path, self._settings = f"/v1/learners/{name}", settings
        self._process, self._is_open, self._is_closed = os.getpid(), False, False
        self.is_down, self.quiet_until = False, 0.0

    @property
    def is_inherited(self) -> bool:
        """Whether this is a fork's copy, whose sockets would get the parent's answers."""
        return os.getpid() != self._process

    def call(self, *, is_long: bool = False) -> Call:
        """Return a new `Call`, whose timeout starts now."""
        if self.is_inherited:
            raise BelatedError("this client was opened before a fork; open one in each process")
        if self._is_closed:
            raise UnavailableError(CLOSED)
        return Call(time.monotonic() + self.timeout, is_long)

    def open(self, deadline: float) -> None:
        """Create the learner, or check the settings that were given, unless that has been done."""
        if self._is_open:
            return
        listed = self._retry(Request("GET", "/v1/learners"), Call(deadline)).content()
        stored = {one.pop("name"): one for one in listed}.get(self.name, {})
        if not (stored or "window" in self._settings):
            raise NotFoundError(f"there is no learner {quote(self.name)}; create it, with a window")
        if self._settings:
            self._retry(Request("PUT", self._path, dumps(stored | self._settings)), Call(deadline))
        self._is_open = True

    def send(
        self,
        call: Call,
        method: str,
        route: str = "",
        body: bytes | None = None,
        sink: BinaryIO | None = None,
    ) -> Reply:
        """Return the successful reply from one of the learner's routes, or raise its error."""
        self.open(call.deadline)
        reply = self._retry(Request(method, self._path + route, body, sink), call)
        self.is_down = False
        return reply

    def close(self) -> None:
        """Release the sockets, and refuse further calls."""
        self._is_closed = True
        self._transport.close()

    def _retry(self, request: Request, call: Call) -> Reply:
        pause, is_first = _FIRST_PAUSE, True
        while True:
            try:
                reply = self._attempt(request, call, sent := threading.Event())
            except NoReplyError as error:
                cause, asked = str(error), 0.0
                call.unsure |= sent.is_set()
            else:
                if (refusal := reply.error()) is None:
                    return reply
                if not isinstance(refusal, UnavailableError):
                    raise refusal
                cause, asked = str(refusal), reply.retry_after()
                call.unsure, self.quiet_until = True, time.monotonic() + asked
            if call.is_long and is_first:  # its work may have used up the time for retries
                call.deadline = time.monotonic() + self.timeout
            if asked >= (left := call.deadline - time.monotonic() - _LAST_TRY):
                raise self._unavailable(cause)
            time.sleep(max(asked, min(pause * _jitter(0.5, 1), left)))
            pause, is_first = min(2 * pause, LONGEST_PAUSE), False

    def _attempt(self, request: Request, call: Call, sent: threading.Event) -> Reply:
        """Try once, in another thread: HTTPX times each read, but not their sum or a DNS lookup."""
        deadline, end_by = call.deadline, call.deadline + _LONGEST_CALL * call.is_long
        outcome = started(partial(self._transport.exchange, request, deadline, end_by, sent))
        while not wait([outcome], deadline - time.monotonic()).done:
            if not call.is_long:
                raise NoReplyError(LATE)
            deadline = time.monotonic() + max(self.timeout, _HEALTH_TIMEOUT)
            if not self._is_alive(deadline) and not outcome.done():
                call.unsure = True
                raise self._unavailable("it stopped answering")
        return outcome.result()

    def _is_alive(self, deadline: float) -> bool:
        try:
            self._retry(Request("GET", "/healthz"), Call(deadline))
        except BelatedError as error:
            return not isinstance(error, UnavailableError)  # a proxy may hide the route
        return True

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"the service at {self.url} is unavailable ({cause}), and the timeout is "
            f"{self.timeout:g} s; retry with the same id"
        )
