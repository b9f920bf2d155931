import numpy as np
import pytest

import belated
from belated import BelatedError
from belated.core import archive


@pytest.fixture
def saved(tmp_path):
    belated.PSVI(belated.features.OneHot(3, 2), horizon=4, seed=0).save(tmp_path / "agent.npz")
    return tmp_path / "agent.npz"


def test_no_cut_and_no_flipped_byte_loads_as_another_agent(saved):
    whole, plan = saved.read_bytes(), belated.load(saved).plan().table.tolist()
    for place in range(0, len(whole), 13):
        saved.write_bytes(whole[:place])
        with pytest.raises(BelatedError):
            belated.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = belated.load(saved)
        except BelatedError:
            continue
        assert loaded.plan().table.tolist() == plan  # the byte was one of the zip's spare ones


def test_an_edited_array_is_noticed(saved):
    np.savez(saved, **(dict(np.load(saved)) | {"array0": np.zeros(1)}))
    with pytest.raises(BelatedError, match="corrupt"):
        belated.load(saved)


def test_a_newer_format_or_agent_asks_for_an_upgrade(saved, monkeypatch):
    archive.save(saved, "episodic/future", {})
    with pytest.raises(BelatedError, match="upgrade"):
        belated.load(saved)
    with monkeypatch.context() as later:
        later.setattr(archive, "VERSION", 99)
        archive.save(saved, "episodic/psvi", {})
    with pytest.raises(BelatedError, match=r"version 99.*upgrade"):
        belated.load(saved)


def test_other_files_are_named_for_what_they_are(tmp_path):
    np.savez(tmp_path / "other.npz", x=[1])
    np.savez(tmp_path / "pickle.npz", header=np.array([print], object))
    for name, message in [
        ("other", "not a saved agent"),
        ("pickle", "plain"),
        ("no", "cannot read"),
    ]:
        with pytest.raises(BelatedError, match=message):
            belated.load(tmp_path / f"{name}.npz")


def test_a_failed_save_leaves_the_old_file_and_no_litter(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(BelatedError, match="No space left"):
        belated.PSVI(belated.features.OneHot(9, 9), horizon=9).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
