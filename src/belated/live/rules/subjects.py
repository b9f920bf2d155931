"""Rewards that name a subject, and the decisions that they are credited to."""

import heapq
from collections import Counter
from collections.abc import Container, Iterator
from itertools import chain, islice

from belated.core.errors import quote
from belated.live.entries import Report
from belated.live.errors import ConflictError
from belated.live.rules import rewards
from belated.live.rules.draft import Draft
from belated.live.store.rows import ACTIVATION, DECISION, REWARD, Event, is_active

MOST_SEARCHED = 200  # of a subject's latest decisions
MOST_WOKEN = 50  # of a subject's unmatched rewards, that one commit looks at
_SAME_DAY = 86_400.0  # seconds, since a log may have only dates


def record(draft: Draft, report: Report) -> str:
    """Credit a reward to the decision that its key already has, or else to the latest that fits."""
    subject = report.subject or ""
    keyed = _keyed(draft, subject, report.key or "")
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
            raise rewards.not_shown(latest, report.action)
        report = report._replace(id=credited.decision if credited else None)
    if report.id:
        draft.load([report.id])
        return rewards.record(draft, report)
    return "unmatched" if rewards.add(draft, report, keyed, same, early=True) else "duplicate"


def credit_held(draft: Draft) -> None:
    """Give unmatched rewards of the last window to the decisions that the draft makes active."""
    activated = (draft.decision(one.decision) for one in draft.new if one.kind == ACTIVATION)
    made = (one for one in draft.new if one.subject and one.kind == DECISION)
    if not (woken := {one.decision: one for one in chain(made, activated) if one and one.subject}):
        return
    people, first = {one.subject for one in woken.values()}, min(one.at for one in woken.values())
    held = draft.log.unmatched(people, first)
    held += [one for one in draft.new if one.subject in people and not one.decision]
    seen = Counter[str | None]()
    for one in held:
        if one.number not in draft.joined and one.stamp >= draft.stamp - draft.window:
            seen[one.subject] += 1
            if seen[one.subject] <= MOST_WOKEN:
                _credit(draft, one, woken)


def _credit(draft: Draft, reward: Event, woken: Container[str]) -> None:
    """Join a key's first reward, with its corrections, if its decision is one of those woken."""
    assert reward.subject
    keyed = (one for one in _keyed(draft, reward.subject, reward.key) if not one.decision)
    same = [one for one in keyed if one.item == reward.item]
    if same[0].number != reward.number:
        return
    if (
        found := _search(draft, reward.subject, reward.at, reward.item)[1]
    ) and found.decision in woken:
        # An imported decision comes with its log's outcomes, and this may be one of them.
        imported, others = found.at != found.stamp, draft.by_id[found.decision]
        if not any(
            one.key == reward.key or (imported and abs(one.at - reward.at) < _SAME_DAY)
            for one in others
            if one.kind == REWARD
        ):
            draft.joined |= {one.number: found.decision for one in same}


def _keyed(draft: Draft, subject: str, key: str) -> list[Event]:
    new = [one for one in draft.new_of(subject) if one.key == key]
    return [*draft.log.keyed(subject, key), *new]


def _search(
    draft: Draft, subject: str, at: float, action: str | None
) -> tuple[Event | None, Event | None]:
    """Return the latest active decision in the window before a time, and the one to credit.

    With an action, that is the latest which showed it.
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
    """Yield decisions with their events loaded, in growing pages, since the first mostly does."""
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
