import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import belated
from belated.lab.report import gallery, write
from tests.lab.report.made import NAMES, TUNING, cell, scored

PROBLEM = "</title><b>$p_"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    cells = [cell(name, problem=PROBLEM, delay='"><i>,a:b') for name in NAMES]
    path = tmp_path_factory.mktemp("report") / "my #1.html"
    return write(cells, path, facts={"<u>": "<s>"}, failures=["<img src=x> failed"])


def test_the_page_shows_its_figures_alone_and_asks_for_nothing(report, page, tmp_path):
    alone, asked, errors = Path(shutil.copy(report, tmp_path / "alone.html")), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(alone.as_uri())
    assert (asked, errors) == ([alone.as_uri()], [])
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [990] * 6


def test_names_stay_text_on_the_page(report, page):
    page.goto(report.as_uri())
    assert page.locator(".summary td:first-child").all_inner_texts() == NAMES
    assert page.locator(".summary td:nth-child(2)").first.inner_text() == '"><i>,a:b'
    assert page.locator("#problem-1 h2").inner_text() == PROBLEM
    assert page.locator("#failures li").inner_text() == "<img src=x> failed"
    assert "noise=<i>" in page.locator("#agents").inner_text()
    assert page.locator("script, b, i, u, s").count() == 0


def test_every_link_of_a_page_sent_alone_works(report, page, tmp_path):
    page.goto(Path(shutil.copy(report, tmp_path / "alone.html")).as_uri())
    saved = {}
    for link in page.locator("a:not([href^='#'])").all():
        with page.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    files = [path for path in report.with_suffix("").glob("[!.]*") if path.suffix != ".png"]
    assert saved == {path.name: path.read_bytes() for path in files}
    figures = {"regret-1-1", "value-1-1", "finals-1-1", "differences-1-1", "time-1", "delays-1"}
    assert {path.stem for path in files} == figures | {"summary", "differences", "seeds"}
    assert page.evaluate(
        "[...document.links].every(a => !a.hash || document.querySelector(a.hash))"
    )


def test_the_page_says_when_it_was_written(report, page):
    page.goto(report.as_uri())
    written = datetime.strptime(page.locator("time").inner_text(), "%Y-%m-%d at %H:%M UTC")
    assert timedelta(0) <= datetime.now(UTC) - written.replace(tzinfo=UTC) < timedelta(minutes=30)


def test_the_page_fits_a_phone(report, page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_pdf_embeds_truetype_fonts(report):
    pdf = (report.with_suffix("") / "regret-1-1.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_a_large_study_has_whole_tables_and_says_what_it_did_not_draw(page, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_PER_KIND", 1)
    cells = [cell(f"a{n}", delay=f"d{d}", exact=False) for n in range(7) for d in range(40)]
    page.goto(write(cells, tmp_path, facts={}).as_uri())
    assert page.locator(".summary tbody tr").count() == 280
    assert page.locator(".differences tbody tr").count() == 240
    assert page.locator("#limits").inner_text().startswith("156 figures of 161 left out")
    assert "compared with the first only" in page.locator("main").inner_text()


def test_the_page_says_what_a_study_lacks(report, page):
    page.goto(report.as_uri())
    text = page.locator("main").inner_text()
    for words in "take two problems or more", "No agent was tuned", "stored without CPU time":
        assert words in text


def test_a_tuned_study_of_two_problems_has_its_statistics_as_files(page, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_PER_KIND", 1)
    cells = [
        replace(scored(agent, problem, finals), tuning=tuning)
        for agent, finals, tuning in [("<u>", {100: -4, 7: -2}, TUNING), ("<s>", {100: 0}, None)]
        for problem in ("<i>", "q")
    ]
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(write(cells, tmp_path, facts={}).as_uri())
    assert page.locator(".iqm td").all_inner_texts()[:5] == ["d", "<u>", "2", "2", "0.250"]
    assert "fewer than 5 seeds has no interval" in page.locator("#across").inner_text()
    assert page.locator(".seed").all_text_contents()[:2] == ["100: -4.0", "7: -2.0"]
    tuning = page.locator("#tuning").inner_text()
    for words in "<u> was tuned", "step_size in {<b>, 5%}", "24 runs", "Not tuned: <s>.":
        assert words in tuning
    assert page.locator("b, i, u, s").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    kinds = ".csv", ".pdf", ".tex"
    linked = set(page.locator("a[download]").evaluate_all("all => all.map(a => a.download)"))
    assert linked == {path.name for path in tmp_path.glob("[!.]*") if path.suffix in kinds}
    assert {"iqm-1.pdf", "profiles-1.pdf", "improvement-1.pdf", "iqm.tex", "tuning.tex"} < linked
    assert "Tuned: " in (tmp_path / "summary.tex").read_text()


def test_a_real_run_of_one_seed_and_one_episode_is_reported(page, tmp_path):
    results = belated.run("riverswim", "random", length=1, seeds=1, progress=False)
    page.goto(write(results._cells, tmp_path, facts={}).as_uri())
    regret = page.locator(".summary td:nth-child(4)").inner_text()
    assert float(regret) == pytest.approx(results.summary()["regret"][0], rel=1e-3)
    assert page.locator("figure").count() == 5
