"""Vowpal Wabbit on labelled data played as a bandit, with standardised numbers and `-q sa`."""

import json
import random
import time
from collections import deque

import numpy as np


def vowpalwabbit(task):
    """It cannot tell silence from failure, so it learns each decision `wait` rounds after it."""
    from vowpalwabbit import Workspace

    model = Workspace(f"--cb_explore_adf -q sa --quiet {task['options']}")
    rng, wait = random.Random(int(task["seed"])), int(task["wait"])
    paid = (task["rewards"] * (task["delays"] <= wait)).tolist()
    actions = [f"|a a{action}" for action in range(len(paid[0]))]
    waiting, choices, started = deque(), [], time.process_time()
    for shared, rewards in zip(_lines(json.loads(str(task["contexts"]))), paid, strict=True):
        if len(waiting) >= wait:
            model.learn(waiting.popleft())
        chances = model.predict([shared, *actions])
        (action,) = rng.choices(range(len(actions)), chances)
        label = f"0:{-rewards[action]}:{chances[action]} {actions[action]}"
        waiting.append([shared, *actions[:action], label, *actions[action + 1 :]])
        choices.append(action)
    return {"seconds": time.process_time() - started, "choices": np.array(choices)}


def _lines(contexts):
    columns = []
    for place, key in enumerate(contexts[0]):
        values = np.array([context[key] for context in contexts])
        if values.dtype.kind == "U":
            columns.append([f"k{place}={code}" for code in np.unique_inverse(values)[1]])
        else:
            standard = (values - values.mean()) / (values.std() or 1)
            columns.append([f"k{place}:{value:.5f}" for value in standard])
    return ["shared |s " + " ".join(row) for row in zip(*columns, strict=True)]
