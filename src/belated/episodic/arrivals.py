"""A guard against delays that depend on the outcome, as when deaths are known before recoveries.

What has arrived is then no fair sample of what was played. An agent knows which episodes are still
out, and counts an episode's delay from the last time that it gave out the episode's policy.

- The test. An episode is paired with one that was played at about the same time, and came back far
  sooner. If delay and outcome are unrelated, each is as likely as the other to have returned more.
- The remedy. Once that fails, episodes are learned from in the order in which they were played.
  Each waits for the earlier ones, but only for as long as late episodes have been seen to take.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from belated.core.archive import Snapshot
from belated.display.warning import warn
from belated.episodic.checks import CheckedEpisode

_COHORT = 8  # episodes that count as played at the same time
_MOST_COHORTS = 2500  # that are waited for; older episodes are learned from as they come
_TIMES, _MARGIN = 2, 10  # a late episode's delay is over so many times its partner's, plus episodes
_ODDS = 200  # for a bias; with none, they are ever reached in at most one run of so many
_RECENT, _PATIENCE = 100, 0.9  # late delays that are kept, and the share of them that is waited for


@dataclass(slots=True)
class _Cohort:
    """The policies that were first given out at about one time.

    Attributes:
        sent: When each was last given out, in the order of their ids.
        out: How many of their episodes have yet to arrive.
        unpaired: The time sent, the delay and the return of each that has arrived.
        held: Episodes that wait for their turn.
    """

    first_id: int
    began: int
    sent: list[int] = field(default_factory=list)
    out: int = 0
    unpaired: list[tuple[int, int, float]] = field(default_factory=list)
    held: list[CheckedEpisode] = field(default_factory=list)

    def hold(self, time: int) -> int:
        """Return for how many episodes the policy that was given out at that time has been held."""
        place = bisect_left(self.sent, time)
        return self.sent[place] - (self.sent[place - 1] if place else self.began - 1)


class Arrivals:
    """Stands between `learn` and a model. Time counts the calls of `plan`.

    Args:
        reorders: Whether to apply the remedy, or only to warn.
    """

    def __init__(self, *, reorders: bool = True) -> None:
        self._reorders, self._now = reorders, 0
        self._patience = 0.0  # until a bias shows
        self._higher, self._lower, self._late = 0, 0, list[int]()  # of the late ones of pairs
        self._cohorts: dict[int, _Cohort] = {}  # by their first ids, oldest first
        self._by_id: dict[int, _Cohort] = {}
        self._last = _Cohort(0, -_COHORT)

    def send(self, policy_id: int) -> None:
        """Note that a policy has been given out for one more episode. Ids never fall."""
        cohort = self._last
        if policy_id == cohort.first_id + len(cohort.sent) - 1:
            cohort.sent[-1] = self._now
        else:
            if self._now - cohort.began >= _COHORT:
                self._last = self._cohorts[policy_id] = _Cohort(policy_id, self._now)
                self._forget_if_done(cohort)
                cohort = self._last
            cohort.sent.append(self._now)
            self._by_id[policy_id] = cohort
        cohort.out += 1
        self._now += 1

    def receive(self, episode: CheckedEpisode) -> bool:
        """Note an arrival. Return whether to learn from it now; if not, `release` will give it."""
        if episode.policy_id is None or not (cohort := self._by_id.get(episode.policy_id)):
            return True
        sent = cohort.sent[episode.policy_id - cohort.first_id]
        self._pair(cohort, sent, self._now - sent, sum(episode.rewards.tolist()))
        cohort.out -= 1
        if waits := self._reorders and self._patience > 0:
            cohort.held.append(episode)
        elif cohort.out <= 0:
            self._forget_if_done(cohort)
        return not waits

    def release(self) -> list[CheckedEpisode]:
        """Return the held episodes whose turn has come."""
        released: list[CheckedEpisode] = []
        if self._reorders and self._patience:
            for cohort in list(self._cohorts.values()):
                if cohort.out > 0 and self._now - cohort.sent[-1] <= self._patience:
                    break
                if cohort.held or cohort.out <= 0:
                    released, cohort.held = released + cohort.held, []
                    self._forget_if_done(cohort)
        if len(self._cohorts) > _MOST_COHORTS:
            oldest = next(iter(self._cohorts.values()))
            released += oldest.held
            self._forget(oldest)
        return released

    def _pair(self, cohort: _Cohort, sent: int, delay: int, total: float) -> None:
        soon = (delay - _MARGIN) / _TIMES
        # A delay counts from the end of its policy's hold, so a longer hold makes it look shorter.
        # Better policies are held for longer, so only those with equal holds can be compared.
        partners = [
            one
            for one in cohort.unpaired
            if one[1] < soon and cohort.hold(one[0]) == cohort.hold(sent)
        ]
        if not partners:
            if len(cohort.unpaired) < 2 * _COHORT:  # a policy may be held for very many episodes
                cohort.unpaired.append((sent, delay, total))
            return
        partner = min(partners, key=lambda one: abs(one[0] - sent))
        cohort.unpaired.remove(partner)
        if not math.isclose(total, partner[2]):
            self._higher += total > partner[2]
            self._lower += total < partner[2]
            self._late = [*self._late[1 - _RECENT :], delay]
            if self._patience or self._log_odds() > math.log(_ODDS):
                before, self._patience = self._patience, float(np.quantile(self._late, _PATIENCE))
                if not before:
                    self._warn()

    def _log_odds(self) -> float:
        """Return the sign test's log likelihood ratio, with a uniform prior on the bias."""
        pairs = self._higher + self._lower
        orders = (
            math.lgamma(pairs + 2) - math.lgamma(self._higher + 1) - math.lgamma(self._lower + 1)
        )
        return pairs * math.log(2) - orders

    def _warn(self) -> None:
        cure = (
            "the agent now learns in the order played, and waits for those that are still out"
            if self._reorders
            else "the paper's algorithm assumes otherwise, so leave its scales unset"
        )
        kind = "higher" if self._higher > self._lower else "lower"
        warn(f"arrivals look biased, since episodes with {kind} returns come back later; {cure}")

    def _forget_if_done(self, cohort: _Cohort) -> None:
        if cohort.out <= 0 and not cohort.held and cohort is not self._last and cohort.sent:
            self._forget(cohort)

    def _forget(self, cohort: _Cohort) -> None:
        if self._cohorts.pop(cohort.first_id, None):
            for place in range(len(cohort.sent)):
                del self._by_id[cohort.first_id + place]

    def state_dict(self) -> Snapshot:
        """Return what a saved agent holds."""
        cohorts = [
            {key: getattr(one, key) for key in one.__slots__} for one in self._cohorts.values()
        ]
        test = {"higher": self._higher, "lower": self._lower, "late": self._late}
        return {"now": self._now, "patience": self._patience, "cohorts": cohorts} | test

    def load_state_dict(self, saved: Snapshot | None) -> None:
        """Take back what `state_dict` returned, which a file of format 1 lacks."""
        if saved:
            self._now, self._patience = saved["now"], saved["patience"]
            self._higher, self._lower = saved["higher"], saved["lower"]
            self._late = saved["late"]
            for one in saved["cohorts"]:
                held = [CheckedEpisode(**episode) for episode in one["held"]]
                cohort = self._last = _Cohort(**one | {"held": held})
                self._cohorts[cohort.first_id] = cohort
                ids = range(cohort.first_id, cohort.first_id + len(cohort.sent))
                self._by_id |= dict.fromkeys(ids, cohort)
