"""Rewards for a decision: which slot they go to, and their retries and corrections."""

from collections.abc import Sequence

from belated.core.errors import quote
from belated.live.entries import Report
from belated.live.errors import ConflictError, TooManyError
from belated.live.fields import rfc3339
from belated.live.rules.draft import Draft
from belated.live.store.rows import REWARD, Event, encoded, is_active, is_joined, is_withdrawn
from belated.tables.names import listed

MOST_REWARDS = 1000  # of one decision, corrections included
_ROOM_TO_CONFIRM = 100  # events of a decision: the rest of its room is for changes


def record(draft: Draft, report: Report) -> str:
    """Add or correct the reward of a decision that has been loaded, and say how it counts."""
    assert report.id
    events, decision, window = draft.by_id[report.id], draft.decision(report.id), draft.window
    if is_withdrawn(events):
        return "withdrawn"
    stored = [one for one in events if one.kind == REWARD and one.key == (report.key or "")]
    if not decision:  # those from over a window ago have stopped waiting
        waiting = (one for one in stored if one.stamp >= draft.stamp - window)
        same = [one for one in waiting if one.item == report.action]
        return "early" if add(draft, report, events, same, early=True) else "duplicate"
    if (slot := decision.slot_of(report.action)) is None:
        raise not_shown(decision, report.action)
    joined = (one for one in stored if is_joined(one, decision, window))
    same = [one for one in joined if decision.slot_of(one.item) == slot]
    if not (event := add(draft, report, events, same)):
        return "duplicate"
    if (same[0] if same else event).at - decision.at > window:
        return "late"
    return "counted" if is_active(decision, events) else "early"


def not_shown(decision: Event, action: str | None) -> ConflictError:
    """Return the refusal of a reward that names none of a decision's slots."""
    id, shown = quote(decision.decision), listed([name for name, _ in decision.slots])
    if action is None:
        return ConflictError(f"{id} is a ranking; give the action that earned this, among {shown}")
    return ConflictError(
        f"{quote(action)} was not shown: {id} showed {shown}; reward only what was shown"
    )


def add(
    draft: Draft,
    report: Report,
    events: Sequence[Event],
    same: list[Event],
    early: bool | None = None,
) -> Event | None:
    """Append a reward, or return None if it repeats one of the `same`, which it would correct.

    `events` are those among which its key is unique.
    """
    retried = _is_retry(report, same)
    if duplicate := retried or (bool(same) and report.value == same[-1].value):
        draft.duplicates += 1
        # It changes nothing, but its own retry and any older correction are known by its time.
        if retried or report.at is None or len(events) >= _ROOM_TO_CONFIRM:
            return None
    elif same:
        _check_correction(report, same)
    if len(events) > MOST_REWARDS:
        whose = quote(report.id or report.key)
        raise TooManyError(f"{whose} has {MOST_REWARDS:,} rewards; add them up, and replace")
    key = report.key or ""
    # Retention may have taken the first revisions.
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


def _check_correction(report: Report, same: list[Event]) -> None:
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


def _is_retry(report: Report, same: list[Event]) -> bool:
    """A retry may arrive after a later correction, and must not undo it.

    A correction with no time may just as well mean to return to an earlier value, so it counts.
    """
    if not report.replace:
        return any(one.value == report.value for one in same)
    stored = report.stored()
    return report.at is not None and any(one.decoded(one.request) == stored for one in same)
