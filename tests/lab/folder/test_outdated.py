import pytest

import belated
from belated.lab.report import gallery
from belated.lab.report_page import mark_outdated


def run(folder, agents=("random", "psvi"), seeds=2):
    return belated.run("riverswim", list(agents), length=3, seeds=seeds, out=folder, progress=False)


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_PER_KIND", 0)
    return run(tmp_path).report(tmp_path / "report.html")


def test_a_report_says_once_that_its_study_has_grown_until_it_is_written_again(report, page):
    for seeds in 3, 4:
        with pytest.warns(UserWarning, match="older than its study"):
            results = run(report.parent, seeds=seeds)
    page.goto(report.as_uri())
    assert page.locator("body").inner_text().startswith("This report is out of date.")
    assert page.locator("#outdated").count() == 1
    assert "out of date" not in results.report(report).read_text()


def test_a_study_that_drops_an_agent_outdates_its_report(report):
    with pytest.warns(UserWarning, match="older than its study|does not name"):
        run(report.parent, ["psvi"])
    assert "out of date" in report.read_text()


def test_a_resumed_study_outdates_its_report(report):
    next(report.parent.glob("runs/*.parquet")).unlink()
    with pytest.warns(UserWarning, match="older than its study"):
        run(report.parent)
    assert "out of date" in report.read_text()


def test_a_study_that_changes_nothing_leaves_its_report_alone(report):
    before = report.read_bytes()
    run(report.parent)
    assert report.read_bytes() == before


def test_a_page_that_no_report_wrote_is_not_marked(tmp_path):
    (tmp_path / "report.html").write_text("<body>mine")
    assert not mark_outdated(tmp_path)
    assert (tmp_path / "report.html").read_text() == "<body>mine"
