"""Applies some entries to a learner's log, in order and in one transaction."""

from collections.abc import Sequence
from typing import Any

from belated.live.errors import ConflictError, NotFoundError, RefusalError, TooManyError
from belated.live.rules import decisions, kinds, periods, rewards
from belated.live.rules.decisions import Choose, Decider
from belated.live.rules.draft import Draft
from belated.live.rules.entries import (
    DecisionEntry,
    Entry,
    FinishEntry,
    MarkEntry,
    RewardEntry,
    TotalEntry,
    UsageEntry,
)
from belated.live.store.backend import Transaction
from belated.live.store.log import EventLog
from belated.live.store.rows import LearnerRow
from belated.live.totals.history import ALL


class Batch:
    """The outcome of some entries, ready to `write`. An entry that is refused adds no event.

    `set_ids` caches the ids of stored sets of actions, by digest. The batch adds to it.

    Attributes:
        answers: For each entry, a decision's id, action and probability as a tuple, a `Ranking`, a
            reward's or a total's status, None, or the refusal.
    """

    def __init__(
        self,
        log: EventLog,
        clock: float,
        entries: Sequence[Entry],
        choose: Choose,
        set_ids: dict[str, int],
    ) -> None:
        self.answers: list[Any] = [None] * len(entries)
        self._draft = draft = Draft(log, clock, set_ids)
        draft.load(
            {
                one.id
                for one in entries
                if isinstance(one, DecisionEntry | RewardEntry | MarkEntry) and one.id
            }
        )
        draft.load_journeys(
            {
                one.journey
                for one in entries
                if isinstance(one, DecisionEntry | FinishEntry) and one.journey
            }
        )
        decider = Decider(draft, choose, self.answers)
        for place, entry in enumerate(entries):
            try:
                kinds.check(log.settings, entry)
                if isinstance(entry, DecisionEntry):
                    if log.settings.period:
                        periods.admit(draft, entry.state or ALL)
                    decider.ask(place, entry)
                    continue
                # Its id or journey may be pending, and a reward by subject may go to any decision.
                if isinstance(entry, RewardEntry | MarkEntry | FinishEntry) and (
                    not entry[0] or entry[0] in decider.pending
                ):
                    decider.flush()
                self.answers[place] = _apply(draft, entry)
            except (ConflictError, NotFoundError, TooManyError) as refusal:
                self.answers[place] = refusal
        decider.flush()
        rewards.credit_unmatched(draft)

    @property
    def refusal(self) -> tuple[int, RefusalError] | None:
        """The position of the first entry that was refused, and its error."""
        refused = (one for one in enumerate(self.answers) if isinstance(one[1], RefusalError))
        return next(refused, None)

    def write(self, transaction: Transaction) -> LearnerRow:
        """Add the new events to the transaction, and return the learner's new row."""
        if self._draft.log.settings.period:
            periods.count_decisions(self._draft)
        return self._draft.write(transaction)


def _apply(
    draft: Draft, entry: RewardEntry | MarkEntry | FinishEntry | TotalEntry | UsageEntry
) -> str | None:
    if isinstance(entry, TotalEntry):
        return periods.record_total(draft, entry)
    if isinstance(entry, UsageEntry):
        return periods.record_usage(draft, entry)
    if isinstance(entry, RewardEntry):
        return rewards.record(draft, entry) if entry.id else rewards.record_by_subject(draft, entry)
    if isinstance(entry, MarkEntry):
        decisions.mark(draft, entry)
    else:
        decisions.finish(draft, entry.journey)
    return None
