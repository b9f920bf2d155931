"""A learner that stops dead while it holds the write lock."""

import signal
from pathlib import Path

import belated
from belated.live.errors import UnavailableError
from belated.live.rules.batch import Batch
from tests.live.trials.service import ACTIONS, hurry
from tests.live.trials.witness import until


def hold(address, hurried):
    def write_and_stop(batch, transaction):
        written = write(batch, transaction)
        if cue:
            signal.raise_signal(cue.pop())
        return written

    if hurried:
        hurry()
    cue = [signal.SIGSTOP]
    write, Batch.write = Batch.write, write_and_stop
    with belated.Learner(address) as learner:
        try:
            learner.decide(ACTIONS, id="frozen")
        except UnavailableError:
            learner.decide(ACTIONS, id="frozen")


def freeze_a_holder(nursery, address, *, hurried):
    """Return the stopped process's id. Once continued, it stores the decision `frozen`."""
    holder = nursery.start(hold, address, hurried)
    until(lambda: "T (stopped)" in Path(f"/proc/{holder}/status").read_text())
    return holder
