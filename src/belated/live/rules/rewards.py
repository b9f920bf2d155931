"""Rewards, by id or by subject: which decision and slot each goes to, retries and corrections."""

import heapq
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice

from belated.core.errors import quote
from belated.live.api.fields import rfc3339
from belated.live.errors import ConflictError, TooManyError
from belated.live.rules.draft import Draft
from belated.live.rules.entries import RewardEntry
from belated.live.store.rows import (
    ACTIVATION,
    DECISION,
    REWARD,
    Event,
    encoded,
    is_active,
    is_joined,
    is_withdrawn,
)
from belated.tables.names import listed

MOST_REWARDS = 1000  # of one decision, corrections included, since each new one reads them all
# A correction to the current value is stored, for its time, only while the decision has fewer
# events than this. The rest of the room is kept for real changes.
_MOST_CONFIRMATIONS = 100
# These two bound the time for which one subject can hold the learner's lock.
MOST_SEARCHED = 200  # of a subject's latest decisions, for the one to credit
MOST_REMATCHED = 50  # of a subject's unmatched rewards, in one commit
# An imported outcome within this many seconds of a reward is taken for the same one, since a log
# may have only dates.
_SAME_DAY = 86_400.0


def record(draft: Draft, report: RewardEntry) -> str:
    """Add or correct a reward of a decision that has been loaded, and return its status."""
    assert report.id
    events, decision, window = draft.by_id[report.id], draft.decision(report.id), draft.window
    if is_withdrawn(events):
        return "withdrawn"
    stored = [one for one in events if one.kind == REWARD and one.key == (report.key or "")]
    if not decision:  # those from over a window ago have stopped waiting
        waiting = (one for one in stored if one.stamp >= draft.stamp - window)
        same = [one for one in waiting if one.item == report.action]
        return "early" if _add(draft, report, events, same, early=True) else "duplicate"
    if (slot := decision.slot_of(report.action)) is None:
        raise _not_shown(decision, report.action)
    joined = (one for one in stored if is_joined(one, decision, window))
    same = [one for one in joined if decision.slot_of(one.item) == slot]
    if not (event := _add(draft, report, events, same)):
        return "duplicate"
    if (same[0] if same else event).at - decision.at > window:
        return "late"
    return "counted" if is_active(decision, events) else "early"


def _not_shown(decision: Event, action: str | None) -> ConflictError:
    """Return the refusal of a reward that names none of a decision's slots."""
    id, shown = quote(decision.decision), listed([name for name, _ in decision.slots])
    if action is None:
        return ConflictError(f"{id} is a ranking; give the action that earned this, among {shown}")
    return ConflictError(
        f"{quote(action)} was not shown: {id} showed {shown}; reward only what was shown"
    )


def _add(
    draft: Draft,
    report: RewardEntry,
    events: Sequence[Event],
    same: list[Event],
    early: bool | None = None,
) -> Event | None:
    """Append a reward and return its event, or return None if the reward is a duplicate.

    `same` are the earlier rewards with its key and slot, which it repeats or corrects. `events` are
    those among which its key is unique.
    """
    retried = _is_retry(report, same)
    if duplicate := retried or (bool(same) and report.value == same[-1].value):
        draft.duplicates += 1
        # It changes no value, but its time identifies its own retry and any older correction.
        if retried or report.at is None or len(events) >= _MOST_CONFIRMATIONS:
            return None
    elif same:
        _check_correction(report, same)
    if len(events) > MOST_REWARDS:
        whose = quote(report.id or report.key)
        raise TooManyError(f"{whose} has {MOST_REWARDS:,} rewards; add them up, and replace")
    key = report.key or ""
    # Retention may have deleted the first revisions.
    revisions = (one.revision for one in events if one.kind == REWARD and one.key == key)
    event = draft.append(
        REWARD,
        report.at,
        decision=report.id,
        key=key,
        revision=max(revisions, default=-1) + 1,
        request=encoded(report.stored()),
        value=report.value,
        early=early,
        subject=report.subject,
        item=report.action,
    )
    return None if duplicate else event


def _check_correction(report: RewardEntry, same: list[Event]) -> None:
    whose = quote(report.subject or report.id)
    if not report.replace:
        raise ConflictError(
            f"{whose} has a reward of {same[-1].value:g} already, "
            f"{f'with the key {quote(report.key)}' if report.key else 'with no key'}; "
            "give this one a key of its own to add it, or set replace to correct that one"
        )
    requests = [one.decoded(one.request) for one in same]
    latest = max((one.get("at", 0.0) for one in requests if one.get("replace")), default=0.0)
    if report.at is not None and report.at < latest:
        raise ConflictError(
            f"{whose} has a later correction, of {rfc3339(latest)}; "
            "drop this one, or give it a later at"
        )


def _is_retry(report: RewardEntry, same: list[Event]) -> bool:
    """Say whether a reward repeats one of the `same`.

    A retry may arrive after a later correction, and must not undo it. A correction with no time may
    just as well mean a return to an earlier value, so it is never taken for a retry.
    """
    if not report.replace:
        return any(one.value == report.value for one in same)
    stored = report.stored()
    return report.at is not None and any(one.decoded(one.request) == stored for one in same)


def record_by_subject(draft: Draft, report: RewardEntry) -> str:
    """Credit a reward to the decision that its key already has, or else to the latest that fits."""
    subject = report.subject or ""
    keyed = _with_key(draft, subject, report.key or "")
    same = [one for one in keyed if None in (one.item, report.action) or one.item == report.action]
    if report.action:  # one that named no action, and so found no ranking, is not this one
        same = [one for one in same if one.decision or one.item]
    same = [one for one in same if one.decision] or same
    if len({one.item for one in same} - {None}) > 1:
        raise ConflictError(
            f"the key {quote(report.key)} has rewards for several actions; give the action"
        )
    if same:
        report = report._replace(id=same[0].decision, action=report.action or same[0].item)
    else:
        at = draft.stamp if report.at is None else report.at
        latest, credited = _search(draft, subject, at, report.action)
        if latest and not credited:
            raise _not_shown(latest, report.action)
        report = report._replace(id=credited.decision if credited else None)
    if report.id:
        draft.load([report.id])
        return record(draft, report)
    return "unmatched" if _add(draft, report, keyed, same, early=True) else "duplicate"


def credit_unmatched(draft: Draft) -> None:
    """Credit the last window's unmatched rewards to decisions that the draft made active."""
    activated = (draft.decision(one.decision) for one in draft.new if one.kind == ACTIVATION)
    made = (one for one in draft.new if one.subject and one.kind == DECISION)
    if not (
        newly_active := {one.decision: one for one in chain(made, activated) if one and one.subject}
    ):
        return
    people, first = (
        {one.subject for one in newly_active.values()},
        min(one.at for one in newly_active.values()),
    )
    unmatched = draft.log.unmatched(people, first)
    unmatched += [one for one in draft.new if one.subject in people and not one.decision]
    seen = Counter[str | None]()
    for one in unmatched:
        if one.number not in draft.joined and one.stamp >= draft.stamp - draft.window:
            seen[one.subject] += 1
            if seen[one.subject] <= MOST_REMATCHED:
                _credit(draft, one, newly_active)


def _credit(draft: Draft, reward: Event, newly_active: Container[str]) -> None:
    """Join a key's first reward and its corrections to their decision, if it is newly active."""
    assert reward.subject
    keyed = (one for one in _with_key(draft, reward.subject, reward.key) if not one.decision)
    same = [one for one in keyed if one.item == reward.item]
    if same[0].number != reward.number:
        return
    if (
        found := _search(draft, reward.subject, reward.at, reward.item)[1]
    ) and found.decision in newly_active:
        # An imported decision comes with its log's outcomes, and this may be one of them.
        imported, others = found.at != found.stamp, draft.by_id[found.decision]
        if not any(
            one.key == reward.key or (imported and abs(one.at - reward.at) < _SAME_DAY)
            for one in others
            if one.kind == REWARD
        ):
            draft.joined |= {one.number: found.decision for one in same}


def _with_key(draft: Draft, subject: str, key: str) -> list[Event]:
    new = [one for one in draft.new_of(subject) if one.key == key]
    return [*draft.log.keyed(subject, key), *new]


def _search(
    draft: Draft, subject: str, at: float, action: str | None
) -> tuple[Event | None, Event | None]:
    """Return the latest active decision in the window before a time, and the one to credit.

    With an action, the one to credit is the latest that showed it.
    """
    latest = None
    for decision in _loaded(draft, islice(_before(draft, subject, at), MOST_SEARCHED)):
        if is_active(decision, draft.by_id[decision.decision]):
            latest = latest or decision
            if decision.slot_of(action) is not None:
                return latest, decision
            if action is None:
                break
    return latest, None


def _loaded(draft: Draft, decisions: Iterator[Event]) -> Iterator[Event]:
    """Yield decisions with their events loaded. Pages start small, as the first usually fits."""
    count = 1
    while page := [*islice(decisions, count)]:
        draft.load(one.decision for one in page)
        yield from page
        count *= 8


def _before(draft: Draft, subject: str, at: float) -> Iterator[Event]:
    """Yield a subject's decisions in the window before a time, from the latest back."""

    def order(one: Event) -> tuple[float, int]:
        return one.at, one.number

    start, made = at - draft.window, (one for one in draft.new_of(subject) if one.kind == DECISION)
    new = sorted((one for one in made if start <= one.at <= at), key=order, reverse=True)
    return heapq.merge(new, draft.log.of_subject(subject, start, at), key=order, reverse=True)
