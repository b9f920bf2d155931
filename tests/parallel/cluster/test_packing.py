import io
import pickle
import threading
from pathlib import Path

import pytest

from belated import BelatedError
from belated.parallel.cluster import packing


def arguments_of(pickled):
    stream = io.BytesIO(pickled)
    pickle.load(stream)
    return packing._Unpickler(stream).load()[1]


@pytest.fixture
def delays(tmp_path):
    path = tmp_path / "delays (1).csv"
    path.write_text("delay\n3\n")
    return path


def test_a_file_is_sent_once_however_many_calls_name_it(delays):
    sent = []
    packer = packing.Packer(sent.append)
    needs = [packer.pack((print, (f"log:{delays}", seed), {}))[1] for seed in range(3)]
    assert [list(bundle.files.values()) for bundle in sent] == [[b"delay\n3\n"]]
    assert needs == [[sent[0].number]] * 3


def test_only_a_whole_path_is_pointed_at_its_copy(delays):
    sent = []
    given = (f"log:{delays},lost=0.1", delays, f"{delays}.old", f"see {delays}")
    pickled, _ = packing.Packer(sent.append).pack((print, given, {}))
    (place,) = sent[0].files
    assert not Path(place).is_absolute()
    assert arguments_of(pickled) == (f"log:{place},lost=0.1", Path(place), *given[2:])


def test_a_file_past_the_limit_is_refused(delays):
    with delays.open("wb") as sparse:
        sparse.truncate(packing.LARGEST_BUNDLE + 1)
    with pytest.raises(BelatedError, match="at most 1 GiB"):
        packing.Packer(print).pack((print, (delays,), {}))


def test_a_call_that_cannot_be_pickled_is_refused():
    with pytest.raises(BelatedError, match="cannot be sent to Ray"):
        packing.pack_for_local((print, (threading.Lock(),), {}))
