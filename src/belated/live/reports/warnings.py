"""The status's warnings: signs that a learner is fed wrongly, or that its model is strained."""

import math
from collections.abc import Iterator
from itertools import compress

from belated.core.errors import quote
from belated.live.api.fields import format_span, rfc3339
from belated.live.counts.tallies import PERIODS, Tallies
from belated.live.store.log import EventLog
from belated.rewards.columns import of_actions
from belated.rewards.model import RewardModel

_MOST_NAMED = 5  # keys or actions in one warning
# A few late or early rewards are normal. They are reported past both this share and this count.
_STRAY_SHARE, _FEWEST_STRAY = 0.1, 10
_MANY_EARLY = 1000  # early rewards, which are reported whatever their share
# Many orders follow no decision, and many decisions are never shown, but not nearly all.
_LOST_SHARE, _FEWEST_LOST = 0.95, 100
# The feed is in doubt when under this share comes of at least this many expected rewards. Chance
# alone gives so few about once in 10,000 looks.
_FEED_SHARE, _FEWEST_EXPECTED = 0.3, 20


def about_rewards(tallies: Tallies, early: int) -> Iterator[str]:
    """Yield warnings of many late rewards, many early ones, or far fewer than expected."""
    window, counted = tallies.window, float(tallies.delays.sum())
    share = tallies.late / max(tallies.late + counted, 1)
    if tallies.late >= _FEWEST_STRAY and share > _STRAY_SHARE:
        yield (
            f"{share:.0%} of rewards came late, after the window of {format_span(window)}, "
            "and were not learned from. Consider a longer window."
        )
    if early >= _MANY_EARLY or (
        early >= _FEWEST_STRAY and early > _STRAY_SHARE * (early + counted)
    ):
        yield (
            f"{early:,} early rewards name decisions that are unknown, and are dropped if those do "
            "not come within the window. Check the ids that the feed of rewards sends."
        )
    for periods in (1, 2, 4, 8, 16, 32, PERIODS):
        recent = tallies.recent[-1 - periods :].sum(axis=0)
        decisions, rewards = tallies.outlived - recent
        expected, seen = recent[0] @ (rewards / (decisions + 1)), recent[1].sum()
        if expected >= _FEWEST_EXPECTED and seen < _FEED_SHARE * expected:
            yield (
                f"Far fewer rewards came than expected: {seen:,.0f} in the last "
                f"{format_span(periods * window / PERIODS)} or so, where earlier rates would give "
                f"{expected:,.0f}. The feed of rewards may be broken."
            )
            break


def about_matching(tallies: Tallies, unmatched: int) -> Iterator[str]:
    """Yield warnings if nearly all rewards are unmatched, or nearly all decisions inactive."""
    if unmatched >= _FEWEST_LOST and unmatched > _LOST_SHARE * (unmatched + tallies.delays.sum()):
        yield (
            f"{unmatched:,} rewards by subject match no decision, and hardly any do. Check that "
            "decisions and the feed of rewards name subjects alike, and the rewards' times."
        )
    inactive = tallies.traffic.inactive
    if inactive >= _FEWEST_LOST and inactive > _LOST_SHARE * tallies.decisions:
        yield (
            f"{inactive:,} of {tallies.decisions:,} decisions were withdrawn or never "
            "activated, and are not learned from. Activate a deferred one when it is shown."
        )


def about_model(model: RewardModel, names: list[str]) -> Iterator[str]:
    """Yield warnings if the model left out some inputs, or discounts some outliers."""
    if model.left_out:
        yield (
            f"The model is short of room, and leaves out all or part of {named(model.left_out)}. "
            "Send fewer keys, values or actions, or group the rare ones."
        )
    if skewed := sorted(compress(names, model.has_outliers(of_actions(names)))):
        yield (
            f"A few amounts of {named(skewed)} are far beyond the rest. They count only in part "
            "until more like them come. If one is a mistake, correct it with replace."
        )


def about_store(log: EventLog, clock: float, unvacuumed: bool) -> Iterator[str]:
    """Yield warnings if the log is ahead of the clock, or a `VACUUM` is owed."""
    newest = [at for at, *_ in log.dated((math.inf, 0), -math.inf, 1, backwards=True)]
    if (latest := max([log.learner.last_stamp, *newest])) > clock + log.learner.skew:
        yield (
            f"The log has a record from {rfc3339(latest // 1)}, which is ahead of this clock. "
            "Decisions so dated stay pending, and are not learned from. Check every writer's clock."
        )
    if unvacuumed:
        yield (
            "A VACUUM is owed: the file may keep stray copies of erased rows. "
            "Run belated vacuum, with free space of twice the file's size."
        )


def named(names: list[str]) -> str:
    """Return the first few names, quoted, and the number of the rest."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(quote, names[:_MOST_NAMED])) + more
