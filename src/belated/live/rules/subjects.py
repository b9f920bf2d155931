"""Rewards that name a subject, and the decisions that they are credited to."""

import heapq
from collections.abc import Iterator
from itertools import chain, islice

from belated.core.errors import quote
from belated.live.entries import Report
from belated.live.errors import ConflictError
from belated.live.rules import rewards
from belated.live.rules.draft import Draft
from belated.live.store.rows import ACTIVATION, DECISION, REWARD, Event, is_active

MOST_SEARCHED = 1000  # of a subject's latest decisions


def record(draft: Draft, report: Report) -> str:
    """Credit a reward to the decision that its key already has, or else to the latest that fits."""
    subject = report.subject or ""
    keyed = _keyed(draft, subject, report.key or "")
    same = [one for one in keyed if None in (one.item, report.action) or one.item == report.action]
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
    made = (one for one in draft.new if one.kind == DECISION)
    if not (woken := {one.decision: one for one in chain(made, activated) if one and one.subject}):
        return
    people, first = {one.subject for one in woken.values()}, min(one.at for one in woken.values())
    held = draft.log.unmatched(people, first)
    held += [one for one in draft.new if one.subject in people and not one.decision]
    for one in held:
        if one.number in draft.joined or one.stamp < draft.stamp - draft.window:
            continue
        assert one.subject
        keyed = (other for other in _keyed(draft, one.subject, one.key) if not other.decision)
        same = [other for other in keyed if one.item is None or other.item == one.item]
        if same[0].number == one.number and (
            found := _search(draft, one.subject, one.at, one.item)[1]
        ):
            id = found.decision
            taken = any(other.kind == REWARD and other.key == one.key for other in draft.by_id[id])
            if id in woken and not taken:
                draft.joined |= {other.number: id for other in same}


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
    for decision in islice(_before(draft, subject, at), MOST_SEARCHED):
        draft.load([decision.decision])
        if is_active(decision, draft.by_id[decision.decision]):
            latest = latest or decision
            if decision.slot_of(action) is not None:
                return latest, decision
            if action is None:
                break
    return latest, None


def _before(draft: Draft, subject: str, at: float) -> Iterator[Event]:
    """Yield a subject's decisions in the window before a time, from the latest back."""

    def order(one: Event) -> tuple[float, int]:
        return one.at, one.number

    start, made = at - draft.window, (one for one in draft.new_of(subject) if one.kind == DECISION)
    new = sorted((one for one in made if start <= one.at <= at), key=order, reverse=True)
    return heapq.merge(new, draft.log.of_subject(subject, start, at), key=order, reverse=True)
