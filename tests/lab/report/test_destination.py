import pytest

from belated import BelatedError
from belated.lab.report import destination, write
from belated.lab.report.destination import Destination

PAGE = b'<meta name="generator" content="Belated">'


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def test_a_page_gets_a_folder_beside_it_and_a_folder_gets_a_page(tmp_path):
    beside, inside = Destination.at(tmp_path / "a #1.html"), Destination.at(tmp_path / "b" / "c")
    assert (beside.page, beside.folder) == (tmp_path / "a #1.html", tmp_path / "a #1")
    assert (inside.page, inside.folder) == (tmp_path / "b/c/report.html", tmp_path / "b/c")


def test_writing_again_removes_only_the_last_reports_files(tmp_path):
    Destination.at(tmp_path).replace(PAGE, {"time-1.png": b"1", "time-2.png": b"1"})
    (tmp_path / "time-3.png").write_bytes(b"mine")
    Destination.at(tmp_path).replace(PAGE, {"time-1.png": b"2"})
    assert contents(tmp_path) == {"report.html": PAGE, "time-1.png": b"2", "time-3.png": b"mine"}


@pytest.mark.parametrize("name", ["report.html", "summary.csv"])
def test_a_file_that_no_report_wrote_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(BelatedError, match=f"{name}' is in the way"):
        Destination.at(tmp_path).replace(PAGE, {"a.png": b"", "summary.csv": b""})
    assert contents(tmp_path) == {name: b"mine"}


def test_the_list_of_a_reports_files_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "mine").write_bytes(b"mine")
    place = Destination.at(tmp_path / "out")
    (place.folder / ".belated-report").write_text(f"../mine\n{tmp_path / 'mine'}\n")
    place.replace(PAGE, {})
    assert contents(tmp_path) == {"mine": b"mine"}


def test_the_next_report_clears_up_after_an_interrupted_one(tmp_path, monkeypatch):
    def interrupted(path, real=destination.atomically):
        if path.name == "b.png":
            raise KeyboardInterrupt
        return real(path)

    monkeypatch.setattr(destination, "atomically", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Destination.at(tmp_path).replace(PAGE, {"a.png": b"", "b.png": b""})
    Destination.at(tmp_path).replace(PAGE, {"c.png": b""})
    assert contents(tmp_path) == {"report.html": PAGE, "c.png": b""}


@pytest.mark.parametrize("path", ["file", "file.html", "file/under", "", "a\0", None])
def test_a_path_that_cannot_hold_a_report_gets_one_message(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(BelatedError, match="cannot write"):
        Destination.at(path)


def test_a_study_with_no_finished_run_writes_nothing(tmp_path):
    with pytest.raises(BelatedError, match="no run has finished"):
        write([], tmp_path / "out", facts={})
    assert list(tmp_path.iterdir()) == []
