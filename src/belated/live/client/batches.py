"""Bulk calls: frames become rows, which go in as few requests as the service allows."""

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from belated.live.api.frames import distinct, ids_of, rows_of
from belated.live.client.connection import Connection
from belated.live.client.encoding import actions_of, context_of, dumps, given, moment, plain
from belated.live.client.withdrawals import Withdrawal, WithdrawalQueue
from belated.live.errors import RefusalError, StoreError

if TYPE_CHECKING:
    import polars as pl

LARGEST_BODY = 64 << 20  # bytes; the service's limit for a bulk call


class Batch:
    """A bulk request, whose lists have an item for each row. One that is too large goes in parts.

    Attributes:
        reached: How many rows, from the first, the service may have stored.
    """

    def __init__(self, route: str, shared: dict[str, Any], **lists: Iterable[Any]) -> None:
        self._route, self.reached = route, 0
        self._shared = [b"%b:%b" % (dumps(key), dumps(one)) for key, one in shared.items()]
        self._lists = {dumps(key): [*map(dumps, items)] for key, items in lists.items()}

    def send(self, connection: Connection) -> list[Any]:
        """Return each row's answer."""
        answers: list[Any] = []
        for start, stop in self._parts():
            body, call = self._body(start, stop), connection.call(is_long=True)
            try:
                answers += connection.send(call, "POST", self._route, body).content()
            except RefusalError as error:
                self.reached = stop if call.unsure or isinstance(error, StoreError) else start
                if start:
                    error.args = (_renumbered(str(error), start),)
                raise
        return answers

    def _parts(self) -> Iterator[tuple[int, int]]:
        """Yield the start and stop of each run of rows that fits in one body."""
        room = LARGEST_BODY - len(self._body(0, 0))
        sizes = (sum(map(len, row)) + len(row) for row in zip(*self._lists.values(), strict=True))
        ends, start = [0, *accumulate(sizes)], 0
        for stop in range(1, len(ends) - 1):
            if ends[stop + 1] - ends[start] > room:
                yield start, stop
                start = stop
        yield start, len(ends) - 1

    def _body(self, start: int, stop: int) -> bytes:
        lists = (b"%b:[%b]" % (key, b",".join(one[start:stop])) for key, one in self._lists.items())
        return b"{%b}" % b",".join([*self._shared, *lists])


def decide_many(
    connection: Connection,
    withdrawals: WithdrawalQueue,
    actions: Any,
    contexts: Any,
    ids: Any,
    subjects: Any,
    default: Any,
) -> "pl.DataFrame":
    """Return a frame of each row's id, action and probability."""
    import polars as pl  # slow to import

    shared = {"actions": actions_of(actions)} | given(default=default)
    rows, count = enumerate(rows_of("contexts", contexts)), len(contexts)
    people = ids_of("subject", subjects, count, optional=True)
    if ids is None:  # in order, so that each commit touches few pages of their index
        names = sorted(str(uuid.uuid4()) for _ in range(count))
    else:  # the service would not notice a repeat in another part
        names = distinct(ids_of("id", ids, count, optional=False))
    encoded = (context_of(row, f"row {place}: context") for place, row in rows)
    batch = Batch("/decision-batches", shared, contexts=encoded, ids=names, subjects=people)
    try:
        answers = batch.send(connection)
    except RefusalError:
        if ids is None:  # nobody can repeat these, or act on them
            withdrawals.add(Withdrawal(names[at], people[at], True) for at in range(batch.reached))
        raise
    columns = {"id": pl.String, "action": pl.String, "probability": pl.Float64}
    return pl.DataFrame({key: [one[key] for one in answers] for key in columns}, columns)


def reward_many(connection: Connection, withdrawals: WithdrawalQueue, rows: Any) -> list[str]:
    """Return each row's status."""
    named: dict[str, set[str]] = {"id": set(), "subject": set()}

    def reward(place: int, row: Any) -> Any:
        if isinstance(row, Mapping) and "at" in row:
            row = {**row, "at": moment(row["at"])}
        if isinstance(row := plain(row, f"row {place}: reward"), dict):
            for field, names in named.items():
                if isinstance(name := row.get(field), str):
                    names.add(name)
        return row

    encoded = (reward(place, row) for place, row in enumerate(rows_of("rows", rows)))
    batch = Batch("/reward-batches", {}, rows=encoded)
    withdrawals.flush(connection.call(is_long=True), named["id"], named["subject"])
    return batch.send(connection)


def _renumbered(message: str, start: int) -> str:
    message = re.sub(r"^row (\d+)", lambda found: f"row {start + int(found[1])}", message)
    return f"{message}. The call was sent in parts, and the rows before {start} are stored"
