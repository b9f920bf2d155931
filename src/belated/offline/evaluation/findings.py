"""Evaluate a log: fit, score every policy, and note which of the estimates can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from belated.core.arrays import Floats, Ints, sums_by
from belated.display.progress import compiling_notice, progress_bar
from belated.history.layout import Layout
from belated.offline.evaluation import balance, crossfit, leaks, policies
from belated.offline.evaluation.estimator import AS_LOGGED, TAIL, Estimator, Interval, Scores
from belated.offline.evaluation.feedback import FOLDS, Feedback
from belated.offline.evaluation.keys import Keys
from belated.offline.evaluation.overlap import Logging
from belated.offline.evaluation.policies import Function
from belated.offline.evaluation.segments import Segment, segments

FEWEST_ROWS = 30  # effective ones, of a policy that gets a verdict
_MOST_UNKNOWN = 0.02  # of such a policy's reward
_IMBALANCE, _SURE = 0.15, 3.0  # by which its mean weight may be off, and standard errors more
_FEWEST_TRIES = 10  # of an action that the learned policy may take
_LEAST_DRIVER = 0.02  # share of the importance

# Why a policy gets no verdict: the log's propensities do not fit it; the policy picks actions where
# they were never logged, or ones that were not watched for long enough; its weights sum to too
# little or too much; or it has too few rows.
Obstacle = Literal["misfit", "overlap", "young", "light", "heavy", "rows"]


class Valued(NamedTuple):
    """A policy's value a decision, and its gain over the logged one."""

    name: str
    value: Interval
    gain: Interval
    effective_rows: float
    effective_rewards: float  # by the same count, of the decisions that earned something
    obstacle: Obstacle | None
    where: str  # the contexts that lack overlap, as a clause


@dataclass(frozen=True, eq=False)
class Findings:
    """What a log says about other policies."""

    estimator: Estimator
    logging: Logging
    misfit: balance.Misfit | None
    policies: dict[str, Valued]
    gain_tail: float  # the chance on each side of a gain's interval
    learned: Ints  # each decision's action, by a model that did not see it
    best: Valued | None  # of the fixed actions that get a verdict
    held_out: float  # the gain of that choice, where it is made on other rows than it is scored on
    context_gain: Interval | None  # of the learned policy over that action
    drivers: dict[str, float]
    segments: list[Segment]
    warnings: list[str]

    @property
    def feedback(self) -> Feedback:
        """The log."""
        return self.estimator.feedback


def evaluate(
    feedback: Feedback, layout: Layout | None, functions: Mapping[str, Function]
) -> Findings:
    """Evaluate a table's log, or with no `layout` a learner's."""
    keys, own = Keys.of(feedback), [*policies.own(feedback, functions)]
    warnings = [*leaks.check(feedback, keys, refuse=layout is not None)]
    warnings += [one.warning for one in own if one.warning]
    with compiling_notice(), progress_bar("Evaluating", 2 * FOLDS + 1, shown=True) as advance:
        logging = Logging.of(feedback, keys, layout, advance)
        means, losses = crossfit.rewards(feedback, advance)
        estimator = Estimator(feedback, means, logging.propensities, logging.supported)
        learned = _best_supported(estimator)
        # The gains' intervals hold together, by Bonferroni's rule, so the best is not flattered.
        judge = _Judge(estimator, logging, TAIL / (len(feedback.names) + len(own)))
        found = [judge("logged", judge.logged), judge("even", estimator.of_even())]
        fixed, by_fold = _fixed(judge)
        found += [*fixed, judge("learned", estimator.of_choices(learned), learned)]
        found += [judge.choices(name, chosen) for name, chosen, _ in own]

        best, held_out, gain, drivers, parts = None, 0.0, None, dict[str, float](), list[Segment]()
        if judged := [place for place, one in enumerate(fixed) if not one.obstacle]:
            top = max(judged, key=lambda place: fixed[place].gain.value)
            best, held_out = fixed[top], _held_out(by_fold[judged]) / feedback.size
        if len(feedback.contexts.entries.data) and not found[len(fixed) + 2].obstacle:
            rival = policies.always(feedback, top) if judged else None
            over = estimator.of_even() if rival is None else estimator.of_choices(rival)
            lift = estimator.interval(estimator.of_choices(learned), over, learned=learned)
            gain = lift if judged else None
            # About one standard error: short of that, the keys' order is mostly noise.
            drivers = _shares(losses) if 2 * lift.value > lift.value - lift.low else {}
            parts = segments(estimator, keys, [*drivers], learned, top) if judged else []
    by_name = {one.name: one for one in found}
    return Findings(
        estimator,
        logging,
        judge.misfit,
        by_name,
        judge.tail,
        learned,
        best,
        held_out,
        gain,
        drivers,
        parts,
        warnings,
    )


class _Judge:
    """Gives a policy its intervals, and says what keeps it from a verdict."""

    def __init__(self, estimator: Estimator, logging: Logging, tail: float) -> None:
        self.estimator, self._logging, self.tail = estimator, logging, tail
        feedback, self.misfit = estimator.feedback, balance.misfit(logging)
        self.logged = estimator.of_choices(np.full(feedback.size, AS_LOGGED))
        ends = np.array([min(feedback.totals.min(), 0), max(feedback.totals.max(), 0)])
        unbounded = (feedback.log.has_amounts & (ends != 0)) | feedback.costs.any()
        self._bounds = feedback.offset + np.where(unbounded, [-np.inf, np.inf], ends)

    def choices(self, name: str, chosen: Ints) -> Valued:
        return self(name, self.estimator.of_choices(chosen))

    def __call__(self, name: str, scores: Scores, learned: Ints | None = None) -> Valued:
        estimator = self.estimator
        value = np.add(estimator.interval(scores, learned=learned), estimator.feedback.offset)
        gain = estimator.interval(scores, self.logged, self.tail, learned=learned)
        rows = estimator.effective_rows(scores)
        obstacle = next(self._obstacles(scores, rows), None)
        where = self._logging.where(scores.gaps > 0) if obstacle == "overlap" else ""
        bounded = Interval(*value.clip(*self._bounds).tolist())
        return Valued(
            name, bounded, gain, rows, estimator.effective_rewards(scores), obstacle, where
        )

    def _obstacles(self, scores: Scores, rows: float) -> Iterator[Obstacle]:
        if self.misfit and scores is not self.logged:
            yield "misfit"
        if scores.gaps.mean() > _MOST_UNKNOWN:
            yield "overlap"
        if scores.unknown.mean() > 2 * _MOST_UNKNOWN:
            yield "young"
        if abs(scores.balance - 1) > _IMBALANCE + _SURE * scores.balance_error:
            yield "heavy" if scores.balance > 1 else "light"
        if min(rows, self.estimator.effective_subjects(scores)) < FEWEST_ROWS:
            yield "rows"


def _best_supported(estimator: Estimator) -> Ints:
    """Return each decision's best action by the model, among those that the log can speak for."""
    net = np.subtract(estimator.means, estimator.feedback.costs, dtype=np.float32)
    known = estimator.supported & (np.bincount(estimator.feedback.actions) >= _FEWEST_TRIES)
    chosen = np.where(known, net, -np.inf).argmax(axis=1)
    return np.where(known.any(axis=1), chosen, estimator.feedback.actions)


def _fixed(judge: _Judge) -> tuple[list[Valued], Floats]:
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
    total, ranked = sum(losses.values()), sorted(losses.items(), key=lambda one: -one[1])
    return {key: loss / total for key, loss in ranked if loss > _LEAST_DRIVER * total}
