"""Simulate the reward model on traffic whose outcomes are known for every action."""

from typing import Literal

import numpy as np

from belated.core.arrays import Floats, Ints
from belated.rewards.columns import Decisions, Ragged, Values, of_actions, of_contexts
from belated.rewards.model import RewardModel
from belated.rewards.sample import thinned
from belated.rewards.schedule import REFIT_SHARE, expiry

Silence = Literal["model", "wait", "zero"]

_FEWEST = 5  # decisions between fits, however early in the run
_QUICK_SHARE = 0.2  # the growth of the evidence between the fits of a quick play
_INSTANT = 1e-9  # share of the window, by which "now" precedes the next decision


def play(
    contexts: Values,
    actions: Values,
    times: Floats,
    delays: Floats,
    rewards: Floats,
    window: float,
    rng: np.random.Generator,
    silence: Silence = "model",
    room: int | None = None,
) -> Ints:
    """Return the action chosen at each of the `times`. `delays` and `rewards` are (times, actions).

    The model hears only of rewards that are not 0, and only once they have arrived. With "wait" it
    sees a decision once its window has closed, and with "zero" it takes every window for closed.
    With a `room` the play is quicker: fits are rarer, and read only about that many decisions.
    """
    chosen, draws, made = np.zeros(len(times), np.int64), rng.random((len(times), 1)), 0
    share, places = (_QUICK_SHARE, rng.random(len(times))) if room else (REFIT_SHARE, 0 * times)
    while made < len(times):
        # Strictly before: decisions that share a time cannot learn from each other.
        now = times[made] - _INSTANT * window
        rows = np.arange(times[:made].searchsorted(now - window * (silence == "wait"), "right"))
        delay, reward = delays[rows, chosen[rows]], rewards[rows, chosen[rows]]
        came = (reward != 0) & (times[rows] + delay <= now)
        rows, weights = thinned(chosen[rows], came, places[rows], room or len(times))
        heard = np.c_[delay[rows] * (silence == "model"), reward[rows]][came[rows]]
        seen = Ragged(np.append(0, came[rows].cumsum()), heard)
        past = contexts.take(rows), actions.take(chosen[rows]), times[rows], seen, weights
        model = RewardModel(Decisions(*past), now + window * (silence == "zero"), window)

        due = expiry(times[:made], int(came.sum()), now, window, share=share)
        end = min(made + int(due.decisions) + 1, int(times.searchsorted(due.time, "right")))
        rows = np.arange(made, min(max(end, made + _FEWEST), len(times)))
        asked = contexts.take(rows if len(contexts.entries.data) else rows[:1])
        totals = model.probabilities(asked, actions).cumsum(axis=1)
        chosen[rows] = (totals[:, :-1] <= draws[rows]).sum(axis=1)

        # The rewards of those very choices may bring the next fit forward.
        played = np.arange(rows[-1] + 1)
        paid = played[rewards[played, chosen[played]] != 0]
        heard = times[paid] + (window if silence == "wait" else delays[paid, chosen[paid]])
        enough = np.sort(heard)[came.sum() + int(due.rewards) :].min(initial=np.inf)
        made += max(int(times[rows].searchsorted(enough, "right")), _FEWEST)
    return chosen


def warm_up() -> None:
    """Compile the model's common kernels, or load them, by playing a few decisions."""
    times, rewards = np.arange(30.0), np.ones((30, 2))
    contexts, actions = of_contexts([{"x": time} for time in times]), of_actions("ab")
    delays = times[:, None] % 4 * rewards
    play(contexts, actions, times, delays, rewards, 5.0, np.random.default_rng(0))
