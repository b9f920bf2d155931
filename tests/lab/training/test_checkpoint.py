import math
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from scipy import sparse

import belated
from belated import BelatedError, train
from belated.core import archive
from belated.episodic.registry import EPISODIC
from belated.features import Function, Grid, OneHot, Table
from belated.lab.training import checkpoint
from tests.lab.training.simulators import Counting, Lever, psvi


class Saving(Counting):
    def save(self, path):
        Path(path).write_text(str(self.seen))

    def load(self, path):
        self.seen = int(Path(path).read_text())


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.npz"


def noisy():
    return Lever(lambda seed: seed % 7 / 7)


def test_a_resumed_training_is_the_unbroken_one(file):
    whole = train(noisy, psvi(), 30, workers=1, seed=0)
    train(noisy, psvi(), 12, workers=1, seed=0, checkpoint=file)
    resumed = train(noisy, agent := psvi(), 30, workers=1, checkpoint=file)
    assert resumed.returns.tolist() == whole.returns.tolist()
    plans = [
        [one.plan()(0, 0) for _ in range(50)] for one in (whole.agent, agent, belated.load(file))
    ]
    assert plans[0] == plans[1] == plans[2]
    assert len(train(noisy, agent, 30, checkpoint=file).returns) == 30


def test_ctrl_c_lets_the_agent_finish_learning_and_is_saved(file):
    class Interrupted(Saving):
        def learn(self, episode):
            if self.seen == 6:
                signal.raise_signal(signal.SIGINT)
            super().learn(episode)

    seeds = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt, match="episodes learned so far"):
        train(lambda: Lever(seeds.append), Interrupted(), 20, workers=3, checkpoint=file)
    signal.signal(signal.SIGINT, before)
    training = train(lambda: Lever(seeds.append), Interrupted(), 20, workers=3, checkpoint=file)
    assert training.agent.seen == len(training.returns) == 20
    assert len(set(seeds)) == len(seeds)


def test_a_crash_keeps_what_was_written_on_the_way(file, monkeypatch):
    monkeypatch.setattr(checkpoint, "_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WRITING_SHARE", math.inf)
    crashing = Saving()
    crashing.plan = lambda: crashing if crashing.seen < 6 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        train(Lever, crashing, 20, workers=1, checkpoint=file)
    assert train(Lever, Saving(), 1, checkpoint=file).agent.seen == 5


@pytest.mark.filterwarnings("ignore:.*rollouts were lost")
def test_lost_rollouts_still_count_after_a_resume(file):
    train(lambda: Lever(lambda seed: 1 / (seed % 2)), Saving(), 6, workers=1, checkpoint=file)
    resumed = train(Lever, Saving(), 10, workers=1, checkpoint=file)
    assert (len(resumed.returns), resumed.lost) == (7, 3)


def test_the_rollouts_of_an_outage_are_played_again(file):
    with pytest.raises(BelatedError, match="in a row"):
        train(lambda: Lever(lambda seed: 1 / 0), psvi(), 5, checkpoint=file)
    assert len(train(Lever, psvi(), 5, checkpoint=file).returns) == 5


def test_a_checkpoint_of_another_agent_or_problem_is_refused_and_kept(file):
    def lake(slippery):
        return lambda: gymnasium.make("FrozenLake-v1", is_slippery=slippery)

    def agent(kind=belated.PSVI, **options):
        return kind(belated.features.for_env(lake(True)()), horizon=5, **options)

    train(lake(True), agent(), 3, checkpoint=file)
    written = file.read_bytes()
    for other in (agent(belated.UCBVI), agent(nu=3), psvi(), Saving()):
        with pytest.raises(BelatedError, match="another agent"):
            train(lake(True), other, 9, checkpoint=file)
    with pytest.raises(BelatedError, match=r"is_slippery=True.*not.*is_slippery=False"):
        train(lake(False), agent(), 9, checkpoint=file)
    assert file.read_bytes() == written


def test_files_that_are_no_checkpoint_of_this_version_are_refused(file, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(checkpoint, "VERSION", 2)
        train(Lever, psvi(), 3, checkpoint=file)
    with pytest.raises(BelatedError, match="upgrade"):
        train(Lever, psvi(), 3, checkpoint=file)
    psvi().save(file)
    with pytest.raises(BelatedError, match="not a checkpoint"):
        train(Lever, psvi(), 3, checkpoint=file)
    file.write_text("notes")
    with pytest.raises(BelatedError, match="corrupt"):
        train(Lever, psvi(), 3, checkpoint=file)


def test_a_checkpoint_that_cannot_be_made_is_refused_before_any_rollout(file):
    seeds = []
    with pytest.raises(BelatedError, match=r"save\(path\) and load\(path\)"):
        train(lambda: Lever(seeds.append), Counting(), 3, checkpoint=file)
    with pytest.raises(BelatedError, match="cannot write"):
        train(lambda: Lever(seeds.append), psvi(), 3, checkpoint=file / "no" / "folder")
    assert not seeds


AS_PRINTED = {
    "psvi": {"sigma": 1, "nu": 1, "ridge": 1, "samples": 2},
    "lpsvi": {"steps": 2, "step_size": 0.5, "temperature": 1, "ridge": 1, "samples": 2},
    "ucbvi": {"c_beta": 1},
}
FEATURES = {
    "table": lambda: Table(np.eye(4).reshape(2, 2, 4)),
    "sparse": lambda: Table(sparse.csr_array(np.eye(4)), actions=2),
    "grid": lambda: Grid(0, 1, 2),
    "function": lambda: Function(lambda state, action: np.eye(2)[action], 2, 2),
}


@pytest.mark.parametrize(
    ("name", "options", "features"),
    [(name, {}, lambda: OneHot(2, 2)) for name in EPISODIC.agents if name != "deep-lpsvi"]
    + [(name, options, lambda: OneHot(2, 2)) for name, options in AS_PRINTED.items()]
    + [("psvi", {}, features) for features in FEATURES.values()],
)
def test_every_agent_resumes_again_and_again(name, options, features, file):
    """`deep-lpsvi` takes no features, and its own tests resume it."""
    for episodes in (2, 4, 6):
        agent = EPISODIC.agents[name](features(), horizon=1, **options)
        assert len(train(Lever, agent, episodes, workers=1, checkpoint=file).returns) == episodes


def test_a_checkpoint_from_before_an_option_existed_resumes(file):
    train(Lever, psvi(), 3, checkpoint=file)
    kind, snapshot = archive.load(file)
    del snapshot["options"]["nu"]
    archive.save(file, kind, snapshot)
    with pytest.raises(BelatedError, match="with nu=None"):
        train(Lever, psvi(nu=3), 5, checkpoint=file)
    assert len(train(Lever, psvi(), 5, checkpoint=file).returns) == 5


def test_features_that_differ_only_in_their_numbers_are_refused(file):
    train(Lever, belated.PSVI(Table(np.ones((2, 2, 1))), horizon=1), 1, checkpoint=file)
    with pytest.raises(BelatedError, match="other features"):
        train(Lever, belated.PSVI(Table(np.ones((2, 2, 1)) / 2), horizon=1), 2, checkpoint=file)


def test_a_checkpoint_with_a_feature_function_is_refused_for_other_features(file):
    train(Lever, belated.PSVI(FEATURES["function"](), horizon=1), 1, checkpoint=file)
    with pytest.raises(BelatedError, match="other features"):
        train(Lever, psvi(), 2, checkpoint=file)
