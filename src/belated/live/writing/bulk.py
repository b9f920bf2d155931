"""Bulk calls: many decisions or rewards, checked as a whole and then committed in chunks."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np

from belated.core.errors import quote
from belated.live.api.contexts import checked_context
from belated.live.api.frames import distinct, ids_of, rows_of
from belated.live.api.requests import Decide, RewardRow, parse
from belated.live.errors import RefusalError
from belated.live.model.fitter import Fit
from belated.live.rules.batch import Batch
from belated.live.rules.choosing import UNMADE
from belated.live.rules.entries import DecisionEntry, Entry, RewardEntry, action_set, stored_request
from belated.live.store.backend import UNSTORABLE
from belated.live.store.database import Database
from belated.live.store.log import EventLog
from belated.live.store.rows import ActionSet
from belated.live.writing.writer import Writer

# A whole call is held in memory, so it is bounded.
MOST_ROWS = 5_000_000
MOST_SIZE = 2_000_000_000  # characters of its contexts, as JSON
_CHUNK_TIME = 0.05  # seconds for which one chunk should keep other requests waiting
_FEWEST_ROWS, _MOST_ROWS = 100, 10_000  # of a chunk
_MOST_GROWTH = 8  # times as many rows as the last chunk had, since one timing is noisy
_CHUNK_SIZE = 4_000_000  # characters of a chunk's requests
_PAGE = 2000  # rows that are checked against the log at a time


class BulkDecisions(NamedTuple):
    """Checked requests for decisions among the same actions, in columns."""

    offered: ActionSet
    default: str | None
    requests: list[str]
    subjects: list[str | None]
    ids: list[str]
    has_own_ids: bool

    @classmethod
    def of(
        cls, actions: Any, contexts: Any, ids: Any, subjects: Any, default: Any
    ) -> "BulkDecisions":
        """Return the checked call, or refuse it and name the first row that is wrong."""
        offered = action_set(parse(Decide, {"actions": actions, "default": default}))
        count, rows = _rows("contexts", contexts)
        people = ids_of("subject", subjects, count, optional=True)
        requests, size = [], 0
        for place, (context, subject) in enumerate(zip(rows, people, strict=True)):
            try:
                requests.append(
                    text := stored_request(checked_context(context), subject, None, default)
                )
            except ValueError as error:
                raise RefusalError(f"row {place}: context {error}") from None
            if (size := size + len(text)) > MOST_SIZE:
                raise RefusalError(
                    f"the contexts pass {MOST_SIZE:,} characters at row {place}; split the call"
                )
        given = ids is not None
        ids = distinct(ids_of("id", ids, count, optional=False)) if given else _new_ids(count)
        return cls(offered, default, requests, people, ids, given)

    def entries(self, places: Iterable[int]) -> Iterator[DecisionEntry]:
        """Yield the entries of the rows at these positions."""
        offered, default, requests, subjects, ids, _ = self
        return (
            DecisionEntry(ids[at], offered, requests[at], subjects[at], None, default)
            for at in places
        )

    def check(self, log: EventLog) -> None:
        """Refuse the call if the database would refuse any row."""
        check_text(log.database, [self.offered.content], lambda _: "the actions")
        check_text(log.database, self.requests, "row {}".format)
        check_text(log.database, self.ids if self.has_own_ids else [], "row {}".format)
        for first in range(0, len(self.ids) if self.has_own_ids else 0, _PAGE):
            ids = self.ids[first : first + _PAGE]
            if used := {one.decision for one in log.events("decision", ids)}:
                places = [first + place for place, id in enumerate(ids) if id in used]
                _dry_run(log, 0.0, places, [*self.entries(places)])


def reports_of(rows: Any) -> list[RewardEntry]:
    """Return an entry for each row of rewards, or refuse the first row that is wrong."""
    reports = []
    for place, row in enumerate(_rows("rows", rows)[1]):
        if isinstance(row, Mapping):  # a frame has a cell for each field that some row gives
            row = {field: cell for field, cell in row.items() if cell is not None}
        try:
            body = parse(RewardRow, row)
        except RefusalError as error:
            raise RefusalError(f"row {place}: {error}") from None
        reports.append(
            RewardEntry.of(body.id, body)
            if body.id
            else RewardEntry.of_subject(body.subject or "", body)
        )
    return reports


def check_reports(log: EventLog, clock: float, reports: list[RewardEntry]) -> None:
    """Refuse the call if any row contradicts the log, or an earlier row."""
    whose = [one.id or one.subject or "" for one in reports]
    texts = [f"{name}{one.key}{one.action}" for name, one in zip(whose, reports, strict=True)]
    check_text(log.database, texts, "row {}".format)
    places, ordered = list[int](), sorted(range(len(reports)), key=whose.__getitem__)
    for _, together in groupby(ordered, whose.__getitem__):
        places += together
        if len(places) >= _PAGE or places[-1] == ordered[-1]:
            _dry_run(log, clock, places, [reports[place] for place in places])
            places = []


def check_text(database: Database, texts: Iterable[str], name: Callable[[int], str]) -> None:
    """Refuse texts that the database cannot store. `name` describes one by its position."""
    if character := database.unstorable(texts):
        place = next(place for place, text in enumerate(texts) if character in text)
        raise RefusalError(
            f"{name(place)}: {database.name} cannot store {quote(character)}; {UNSTORABLE}"
        )


def commit(
    writer: Writer, name: str, entries: Iterable[Entry], fit: Fit | None = None
) -> Iterator[list[Any]]:
    """Commit entries in chunks, and yield each chunk's answers.

    Each chunk is sized from the time that the last one took, to take about `_CHUNK_TIME`.
    """
    entries, rows, done = iter(entries), _FEWEST_ROWS, 0
    while chunk := _chunk(entries, rows):
        started = time.perf_counter()
        answers = writer.submit_chunk(name, chunk, fit).result()
        for place, answer in enumerate(answers):
            if isinstance(answer, RefusalError):  # another caller has come in between
                raise type(answer)(
                    f"row {done + place}: {answer}. That arose during this call, "
                    "so other rows are stored; mend the row, and repeat the call"
                )
        pace = _CHUNK_TIME / (time.perf_counter() - started)
        rows = int(min(max(len(chunk) * min(pace, _MOST_GROWTH), _FEWEST_ROWS), _MOST_ROWS))
        done += len(chunk)
        yield answers


def _chunk(entries: Iterator[Entry], rows: int) -> list[Entry]:
    chunk, size = [], 0
    for entry in islice(entries, rows):
        chunk.append(entry)
        if type(entry) is DecisionEntry and (size := size + len(entry.request)) > _CHUNK_SIZE:
            break
    return chunk


def _dry_run(log: EventLog, clock: float, places: list[int], entries: Sequence[Entry]) -> None:
    """Apply entries without storing them, and raise the first refusal with its row."""
    batch = Batch(log, clock, entries, lambda questions: [UNMADE] * len(questions), {})
    if refused := batch.refusal:
        place, error = refused
        raise type(error)(f"row {places[place]}: {error}")


def _rows(what: str, frame: Any) -> tuple[int, Iterable[Any]]:
    """Return the length of a frame, and its rows, which are made lazily."""
    rows = rows_of(what, frame)
    if len(frame) > MOST_ROWS:
        raise RefusalError(f"{what} has over {MOST_ROWS:,} rows; split the call")
    return len(frame), rows


def _new_ids(count: int) -> list[str]:
    """Return random UUIDs, sorted so that each chunk touches few pages of their index."""
    octets = np.frombuffer(os.urandom(16 * count), np.uint8).reshape(count, 16).copy()
    octets[:, 6], octets[:, 8] = octets[:, 6] & 0x0F | 0x40, octets[:, 8] & 0x3F | 0x80
    octets = octets[octets.view(">u8")[:, 0].argsort()]
    digits = np.frombuffer(octets.tobytes().hex().encode(), np.uint8).reshape(count, 32)
    return np.insert(digits, [8, 12, 16, 20, 32], [*b"---- "], axis=1).tobytes().decode().split()
