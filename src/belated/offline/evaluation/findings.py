"""Evaluate a log: fit the models, score every policy, and decide which estimates can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, sums_by
from belated.display.progress import compiling_notice, progress_bar
from belated.history.layout import Layout
from belated.offline.evaluation import crossfit, leakage, policies
from belated.offline.evaluation.estimator import AS_LOGGED, TAIL, Estimator, Interval, Scores
from belated.offline.evaluation.feedback import FOLDS, Feedback
from belated.offline.evaluation.keys import Keys
from belated.offline.evaluation.policies import Function
from belated.offline.evaluation.propensities import Misfit, Propensities, find_misfit
from belated.offline.evaluation.segments import Segment, segments

FEWEST_ROWS = 30  # effective rows for a verdict: the usual least sample for an interval
# The share of a policy's choices that may lack support, and so rest on the model alone, before it
# gets no verdict. Twice as much may be unknown through censoring.
_MOST_UNSUPPORTED = 0.02
_IMBALANCE = 0.15  # how far a policy's mean importance weight may be from 1
_IMBALANCE_Z = 3.0  # standard errors that are allowed on top of that
_FEWEST_TRIES = 10  # the learned policy avoids an action with fewer rows, as its mean is a guess
_LEAST_DRIVER = 0.02  # share of the importance, under which a key is not listed

# Why a policy gets no verdict: the log's propensities do not fit it; the policy picks actions where
# they were never logged, or ones that were not watched for long enough; its weights sum to too
# little or too much; or it has too few rows.
Obstacle = Literal["misfit", "overlap", "young", "light", "heavy", "rows"]


class PolicyValue(NamedTuple):
    """A policy's value per decision, and its gain over the logged policy."""

    name: str
    value: Interval
    gain: Interval
    effective_rows: float
    effective_rewards: float  # Kish's count of the rewarded decisions
    obstacle: Obstacle | None
    where: str  # the contexts that lack overlap, as a clause
    untested: bool  # too few of the rows that it rests on were choices of its own


@dataclass(frozen=True, eq=False)
class Findings:
    """What a log says about other policies."""

    estimator: Estimator
    propensities: Propensities
    misfit: Misfit | None
    policies: dict[str, PolicyValue]
    gain_tail: float  # the probability in each tail of a gain's interval
    learned: Ints  # each decision's action, by a model that did not see it
    best: PolicyValue | None  # of the fixed actions that get a verdict
    held_out: float  # the best fixed action's gain, when it is picked on other folds
    context_gain: Interval | None  # of the learned policy over the best fixed action
    learned_is_best: bool  # whether those two make the same choice at every decision
    drivers: dict[str, float]
    segments: list[Segment]
    warnings: list[str]

    @property
    def feedback(self) -> Feedback:
        """The log, as arrays."""
        return self.estimator.feedback


def evaluate(
    feedback: Feedback, layout: Layout | None, functions: Mapping[str, Function]
) -> Findings:
    """Evaluate a table's log, or with no `layout` a learner's."""
    keys, own = Keys.of(feedback), [*policies.own(feedback, functions)]
    warnings = [*leakage.check(feedback, keys, refuse=layout is not None)]
    warnings += [one.warning for one in own if one.warning]
    with compiling_notice(), progress_bar("Evaluating", 2 * FOLDS + 1, shown=True) as advance:
        propensities = Propensities.of(feedback, keys, layout, advance)
        means, losses = crossfit.rewards(feedback, advance)
        estimator = Estimator(feedback, means, propensities.values, propensities.supported)
        learned = _best_supported(estimator)
        # Bonferroni's rule makes the gains' intervals hold jointly.
        judge = _Judge(estimator, propensities, TAIL / (len(feedback.names) + len(own)))
        found = [judge("logged", judge.logged), judge("even", estimator.of_even())]
        fixed, by_fold = _fixed(judge)
        found += [*fixed, judge("learned", estimator.of_choices(learned), learned)]
        found += [judge.choices(name, chosen) for name, chosen, _ in own]

        best, held_out, gain, drivers, parts = None, 0.0, None, dict[str, float](), list[Segment]()
        same = False
        if judged := [place for place, one in enumerate(fixed) if not one.obstacle]:
            top = max(judged, key=lambda place: fixed[place].gain.value)
            best, held_out = fixed[top], _held_out(by_fold[judged]) / feedback.size
            same = bool(
                (learned == np.where(feedback.offered[:, top], top, feedback.actions)).all()
            )
        if len(feedback.contexts.entries.data) and not found[len(fixed) + 2].obstacle:
            rival = policies.always(feedback, top) if judged else None
            over = estimator.of_even() if rival is None else estimator.of_choices(rival)
            lift = estimator.interval(estimator.of_choices(learned), over, learned=learned)
            gain = lift if judged else None
            # With a gain under about one standard error, the keys' order is mostly noise.
            drivers = _shares(losses) if 2 * lift.value > lift.value - lift.low else {}
            parts = segments(estimator, keys, [*drivers], learned, top) if judged else []
    return Findings(
        estimator,
        propensities,
        judge.misfit,
        {one.name: one for one in found},
        judge.tail,
        learned,
        best,
        held_out,
        gain,
        same,
        drivers,
        parts,
        warnings,
    )


class _Judge:
    """Gives a policy its intervals, and finds any obstacle to a verdict."""

    def __init__(self, estimator: Estimator, propensities: Propensities, tail: float) -> None:
        self.estimator, self._propensities, self.tail = estimator, propensities, tail
        feedback, self.misfit = estimator.feedback, find_misfit(propensities)
        self.logged = estimator.of_choices(np.full(feedback.size, AS_LOGGED))
        self._choosing = feedback.offered.sum(axis=1) > 1
        ends = np.array([min(feedback.totals.min(), 0), max(feedback.totals.max(), 0)])
        unbounded = (feedback.log.has_amounts & (ends != 0)) | feedback.costs.any()
        self._bounds = feedback.offset + np.where(unbounded, [-np.inf, np.inf], ends)

    def choices(self, name: str, chosen: Ints) -> PolicyValue:
        return self(name, self.estimator.of_choices(chosen))

    def __call__(self, name: str, scores: Scores, learned: Ints | None = None) -> PolicyValue:
        estimator = self.estimator
        value = np.add(estimator.interval(scores, learned=learned), estimator.feedback.offset)
        gain = estimator.interval(scores, self.logged, self.tail, learned=learned)
        # Rows where a policy keeps the logged action, or has only one action, are no test of it.
        tested = scores.own & self._choosing
        evidence = scores._replace(weights=scores.weights * tested)
        untested = scores.own.any() and not tested.all() and self._too_few(evidence)
        if untested:
            # The gain's own interval can have no width, as when its one decision is pending.
            reach = float(tested.mean()) * estimator.model_error
            gain = Interval(gain.value, gain.low - reach, gain.high + reach)
        else:
            evidence = scores
        obstacle = next(self._obstacles(evidence), None)
        where = self._propensities.where(scores.gaps > 0) if obstacle == "overlap" else ""
        bounded = Interval(*value.clip(*self._bounds).tolist())
        counts = estimator.effective_rows(evidence), estimator.effective_rewards(evidence)
        return PolicyValue(name, bounded, gain, *counts, obstacle, where, bool(untested))

    def _too_few(self, scores: Scores) -> bool:
        counts = self.estimator.effective_rows(scores), self.estimator.effective_subjects(scores)
        return min(counts) < FEWEST_ROWS

    def _obstacles(self, scores: Scores) -> Iterator[Obstacle]:
        if self.misfit and scores is not self.logged:
            yield "misfit"
        if scores.gaps.mean() > _MOST_UNSUPPORTED:
            yield "overlap"
        if scores.unknown.mean() > 2 * _MOST_UNSUPPORTED:
            yield "young"
        if abs(scores.balance - 1) > _IMBALANCE + _IMBALANCE_Z * scores.balance_error:
            yield "heavy" if scores.balance > 1 else "light"
        if self._too_few(scores):
            yield "rows"


def _best_supported(estimator: Estimator) -> Ints:
    """Return each decision's best action by the model, among those that have support."""
    net = np.subtract(estimator.means, estimator.feedback.costs, dtype=np.float32)
    known = estimator.supported & (np.bincount(estimator.feedback.actions) >= _FEWEST_TRIES)
    chosen = np.where(known, net, -np.inf).argmax(axis=1)
    return np.where(known.any(axis=1), chosen, estimator.feedback.actions)


def _fixed(judge: _Judge) -> tuple[list[PolicyValue], Floats]:
    """Return each fixed action's value, and the sums of its gains, as (actions, folds)."""
    feedback, found, sums = judge.estimator.feedback, [], []
    for name, chosen, _ in policies.fixed(feedback):
        found.append(judge(name, scores := judge.estimator.of_choices(chosen)))
        sums.append(sums_by(feedback.folds, scores.values - judge.logged.values, FOLDS))
    return found, np.array(sums)


def _held_out(sums: Floats) -> float:
    """Return the total gain when each fold takes the action that is best on the others."""
    picks = (sums.sum(axis=1, keepdims=True) - sums).argmax(axis=0)
    return float(sums[picks, np.arange(FOLDS)].sum())


def _shares(losses: dict[str, float]) -> dict[str, float]:
    """Return each key's share of the permutation importance, from the largest down."""
    total, ranked = sum(losses.values()), sorted(losses.items(), key=lambda one: -one[1])
    return {key: loss / total for key, loss in ranked if loss > _LEAST_DRIVER * total}
