import re

import pytest

from belated.live.entries import Ask, Report
from belated.live.requests import Decide, Reward, Settings
from belated.live.service import charts
from belated.live.service import page as status_page

PHONE = {"width": 360, "height": 740}
MARKUP = ["<script>document.title='x'</script>", "\"'></title></svg><img src=x>", "=1+1", "{{7*7}}"]


@pytest.fixture
def visit(page):
    """Opens a client's page, which must load nothing else and break no policy."""
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda one: one.is_navigation_request() or faults.append(one.url))
    yield lambda client, query="?still": page.goto(str(client.base_url.join("/" + query)))
    assert faults == []


def fits(page):
    page.set_viewport_size(PHONE)
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def decide(engine, name, offers):
    futures = [engine.submit(name, Ask.of(Decide(actions=actions))) for actions in offers]
    return [future.result() for future in futures]


def test_an_empty_page_says_what_to_do_and_refreshes(page, visit, start, sqlite, monkeypatch):
    monkeypatch.setattr(status_page, "_REFRESH", 1)
    client = start(sqlite)
    visit(client, "")
    page.get_by_text("No learners yet").wait_for()
    client.put("/v1/learners/fresh", json={"window": "7d"})
    page.get_by_text("No decisions to show yet").wait_for()


def test_the_page_shows_what_the_status_says(page, visit, client, clock):
    client.patch("/v1/learners/shop", json={"holdout": 0.3})
    decisions = []
    for _ in range(4):
        made = decide(client.engine, "shop", [["good", "bad"]] * 100)
        clock.now += 10
        for one in made:
            client.engine.submit(
                "shop", Report.of(one.id, Reward(value=int(one.action == "good")))
            ).result()
        decisions += made
        client.get("/v1/learners/shop")
        clock.now += 500
    visit(client)
    assert page.inner_text("dd.pending") == "400"
    assert page.locator("h3", has_text="Lift").inner_text() == "Lift provisional"
    assert page.locator(".shares path").count() == 2
    assert page.locator(".bars li").count() == 12
    good = page.locator("tr", has_text="good").locator("td").all_inner_texts()
    assert int(good[0]) == sum(one.action == "good" for one in decisions)
    assert float(good[1]) == pytest.approx(1, abs=0.2)

    clock.now += 7200
    for one in decisions:
        client.engine.submit("shop", Report.of(one.id, Reward(value=1, key="after"))).result()
    status = client.get("/v1/learners/shop").json()
    visit(client)
    assert page.inner_text("dd.pending") == "0"
    assert "provisional" not in page.inner_text("main")
    assert float(page.inner_text(".lift b")) == pytest.approx(status["lift"]["lift"], rel=0.01)
    assert status["warnings"]
    shown = page.locator(".warning").all_text_contents()
    assert shown == [f"Warning: {warning}" for warning in status["warnings"]]
    assert fits(page)


def test_markup_in_names_stays_text(page, visit, client):
    decide(client.engine, "shop", [[name] for name in MARKUP])
    visit(client)
    assert set(page.locator("tbody th").all_inner_texts()) == set(MARKUP)
    assert set(page.locator(".shares title").all_text_contents()) == set(MARKUP)
    assert page.locator("script, img").count() == 0


def test_many_actions_and_learners_are_a_link_away_and_fit_a_phone(page, visit, client):
    decide(client.engine, "shop", [[f"{n}".ljust(256 if n < 9 else 0, "w")] for n in range(1000)])
    for n in range(11):
        client.engine.open(f"t{n:02}".ljust(128, "x"), Settings(window=1))
    visit(client)
    assert page.locator("section").count() == status_page.LEARNERS_A_PAGE
    assert page.locator("tbody tr").count() == status_page.MOST_ROWS
    assert page.locator(".shares path").count() <= charts.COLOURS + 1
    assert fits(page)
    page.get_by_text("Next learners").click()
    page.wait_for_url(re.compile("from="))
    assert [name[:3] for name in page.locator("h2").all_inner_texts()] == ["t09", "t10"]
    assert page.get_by_text("Paused").count() == 1
    visit(client)
    page.get_by_text("Show all 1,000").click()
    page.wait_for_url(re.compile("learner=shop"))
    assert page.locator("tbody tr").count() == 1000
    assert page.get_by_text("Paused").count() == 1


def test_bands_stack_each_actions_share_and_leave_an_idle_bin_empty():
    counts = {"b": [3, 0], "a": [1, 0]}
    traffic = {"start": "2026-01-31T09:00:00Z", "step": 1800, "counts": counts}
    chart = charts.traffic({"traffic": traffic})
    assert chart.bands == [
        ("b", "M0 100V0.0H50.00V100.0H100.00V100Z"),
        ("a", "M0 100V75.0H50.00V100.0H100.00V100Z"),
    ]
    assert (chart.peak, chart.end) == (4, "2026-01-31 10:00")
