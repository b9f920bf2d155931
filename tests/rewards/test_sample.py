"""The sample is bounded, is a function of the log, and does not flatter the rates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated.rewards import sample
from belated.rewards.columns import Decisions, of_actions, of_contexts
from belated.rewards.model import RewardModel
from belated.rewards.sample import Ranks, Sample


def put(into, numbers, rewarded, contexts=None):
    ranks = Ranks(numbers, 1.0 + numbers % 3, 1.0 * rewarded, 0 * numbers)
    rewards = [[(0.0, 1.0)] * int(one) for one in rewarded]
    decisions = Decisions.of(contexts or [{}] * len(numbers), "a" * len(numbers), numbers, rewards)
    wanted = into.wanted(ranks)
    into.put(ranks.take(wanted), decisions.take(wanted))


@given(st.integers(0, 1000))
def test_batches_late_rewards_and_snapshots_make_no_difference(seed):
    rng, numbers = np.random.default_rng(seed), np.arange(1, 401)
    rewarded = rng.random(400) < 0.2
    contexts = [{f"k{key}": n for key in range(rng.choice([1, 90]))} for n in range(400)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "LATEST", 20)
        patch.setattr(sample, "SPREAD", 50)
        put(whole := Sample(), numbers, rewarded, contexts)
        stepwise, waiting = Sample(), []
        for batch in np.array_split(np.arange(400), rng.integers(2, 30)):
            put(stepwise, numbers[batch], np.zeros(len(batch), bool), [contexts[n] for n in batch])
            waiting += batch[rewarded[batch]].tolist()
            if rng.random() < 0.4 or batch[-1] == 399:
                paid, waiting = np.array(waiting, int), []
                put(stepwise, numbers[paid], rewarded[paid], [contexts[n] for n in paid])
                kept, stepwise = stepwise.numbers - 1, Sample(stepwise.floors)
                put(stepwise, numbers[kept], rewarded[kept], [contexts[n] for n in kept])
        ours, expected = stepwise.decisions(), whole.decisions()
    assert 20 < len(expected.times) <= 70
    np.testing.assert_array_equal(ours.times, expected.times)
    np.testing.assert_array_equal(ours.weights, expected.weights)
    np.testing.assert_array_equal(ours.contexts.entries.data, expected.contexts.entries.data)
    np.testing.assert_array_equal(ours.rewards.starts, expected.rewards.starts)


def test_a_thinned_log_keeps_its_latest_favours_its_rewarded_and_gives_the_true_rate(monkeypatch):
    monkeypatch.setattr(sample, "LATEST", 500)
    monkeypatch.setattr(sample, "SPREAD", 4000)
    numbers = np.arange(1, 100_001)
    put(kept := Sample(), numbers, np.random.default_rng(0).random(100_000) < 0.02)
    decisions = kept.decisions()
    assert len(kept.numbers) <= 4500
    assert decisions.times[-500:].tolist() == numbers[-500:].tolist()
    assert len(decisions.rewards.data) > 0.1 * len(kept.numbers)
    model = RewardModel(decisions, 1e6, 1.0)
    _, [low], [high] = model.averages(of_contexts([{}]), of_actions("a"))
    assert 0.016 < low < 0.02 < high < 0.024
