"""Counts for the status: of rewards by age, of traffic, of the holdout, and of the feed."""

import copy
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from belated.core.arrays import Bools, Floats
from belated.live.model.columns import name_of
from belated.live.store.log import Event, Record

BUCKETS = 12  # of age within the window, each ending at twice the age of the last
MOST_ACTIONS = 1000  # that are followed; those offered longest ago make way
GROUPS = 64  # of subjects, drawn at random: their spread gives the lift's interval
PERIODS = 64  # of the latest window, in which rewards are set against those expected
_BINS = 120  # of traffic, which double in length as time passes


class Aged(NamedTuple):
    """Some decisions, by age bucket."""

    records: Sequence[Record]
    entering: Bools  # (n, B) the buckets that each enters, or leaves
    exits: Floats  # (n, B) when it outlives each
    rewards: Floats  # (n, B)
    counts: Floats  # (n, B) of rewards that are not 0


def aged(records: Sequence[Record], edges: Floats, before: float, now: float) -> Aged:
    """Return the records that outlived some bucket between two times."""
    times = np.array([record.row.at for record in records])[:, None]
    entering = (times < now - edges) & ~(times < before - edges)
    some = np.flatnonzero(entering.any(axis=1))
    records = [records[place] for place in some.tolist()]
    rewards, counts = np.zeros((2, len(records), len(edges)))
    for place, record in enumerate(records):
        for age, value in record.counted if record.rewards else ():
            bucket = edges.searchsorted(age)
            rewards[place, bucket] += value
            counts[place, bucket] += value != 0
    return Aged(records, entering[some], times[some] + edges, rewards, counts)


class Tallies:
    """Plain data. A method with a `sign` takes out what it once added."""

    def __init__(self) -> None:
        self.decisions = self.late = self.closed = 0
        self.reports = 0  # counts the rewards and corrections
        self.delays = np.zeros(BUCKETS, np.int64)
        self.actions: dict[str, dict[str, Any]] = {}  # each as last offered, and its bins' counts
        self.step, self.span = 1.0, [math.inf, -math.inf]  # of traffic, in seconds
        # By [learner or holdout, group, bucket or the whole window, weight or reward].
        self.arms = np.zeros((2, GROUPS, BUCKETS + 1, 2))
        # By [decisions or rewards, bucket]: in all, and in each period up to the present one.
        self.outlived, self.recent = np.zeros((2, BUCKETS)), np.zeros((PERIODS + 1, 2, BUCKETS))
        self.period = 0

    def state_dict(self) -> dict[str, Any]:
        """Return the tallies. Some keys are special to a snapshot, so users' keys go in as text."""
        return vars(self) | {"actions": json.dumps(self.actions)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Hold what `state_dict` gave."""
        vars(self).update(state, actions=json.loads(state["actions"]))

    def copied(self) -> "Tallies":
        """Return a copy. It shares the actions' features, which are only ever replaced."""
        shared = {id(one["features"]): one["features"] for one in self.actions.values()}
        return copy.deepcopy(self, shared)

    def note(self, row: Event, request: Mapping[str, Any]) -> None:
        """Count a new decision."""
        self.decisions += 1
        for action in request["actions"]:
            key = name_of(action)
            features = {} if isinstance(action, str) else action["features"]
            self.actions[key] = self.actions.pop(key, {"bins": {}}) | {"features": features}
        while len(self.actions) > MOST_ACTIONS:
            del self.actions[next(iter(self.actions))]
        self.span = [min(self.span[0], row.at), max(self.span[1], row.at)]
        while self.span[1] // self.step - self.span[0] // self.step >= _BINS:
            self.step *= 2
            for action in self.actions.values():
                action["bins"] = _halved(action["bins"])
        bins, place = self.actions[row.action]["bins"], str(int(row.at // self.step))
        bins[place] = bins.get(place, 0) + 1

    def count(self, records: Sequence[Record], edges: Floats, sign: int) -> None:
        """Count rewards, however young their decisions are."""
        rewarded = [record for record in records if record.rewards]
        ages = [age for record in rewarded for age, _ in record.counted]
        self.delays += sign * np.bincount(edges.searchsorted(ages), minlength=len(edges))
        self.reports += sign * sum(len(record.rewards) for record in rewarded)
        self.late += sign * sum(len(record.late) for record in rewarded)

    def enter(self, some: Aged, window: float, sign: int) -> None:
        """Count decisions that have outlived buckets."""
        self.closed += sign * int(some.entering[:, -1].sum())
        rows, buckets = np.nonzero(some.entering)
        periods = PERIODS + _period(some.exits[rows, buckets], window) - self.period
        kept, places = periods >= 0, np.minimum(periods, PERIODS)
        for part, amounts in enumerate((np.ones(len(rows)), some.counts[rows, buckets])):
            np.add.at(self.outlived[part], buckets, sign * amounts)
            np.add.at(self.recent[:, part], (places[kept], buckets[kept]), sign * amounts[kept])
        for place, record in enumerate(some.records):
            row, entering, rewards = record.row, some.entering[place], some.rewards[place]
            if row.holdout and row.holdout < 1:  # or there was nothing to compare it with
                unit = row.subject or row.journey or row.decision
                arm = self.arms[int(bool(row.held_out)), zlib.crc32(unit.encode()) % GROUPS]
                weight = sign / (row.holdout if row.held_out else 1 - row.holdout)
                weights = weight * np.append(entering, entering[-1])
                arm[:, 0] += weights * (row.earlier is None)  # a journey counts once
                arm[:, 1] += weights * np.append(rewards, rewards.sum())

    def advance(self, now: float, window: float) -> None:
        """Begin the period that holds a later time."""
        period = int(_period(np.array(now), window))
        passed, self.period = min(period - self.period, PERIODS + 1), period
        self.recent = np.concatenate([self.recent[passed:], np.zeros_like(self.recent[:passed])])


def _period(times: Floats, window: float) -> Any:
    return np.floor(times * (PERIODS / window)).astype(np.int64)


def _halved(bins: dict[str, int]) -> dict[str, int]:
    wider: dict[str, int] = {}
    for place, count in bins.items():
        wider[str(int(place) // 2)] = wider.get(str(int(place) // 2), 0) + count
    return wider
