"""A learner with a period, on the page, in the metrics and in `belated status`."""

import time

import pytest
from typer.testing import CliRunner

from belated import Learner
from belated.cli import app
from belated.live.service.schema import PeriodStatus
from tests.live.service.test_page import MARKUP, fits, visit  # noqa: F401
from tests.live.service.test_routes import samples
from tests.live.test_totals import DAY, advertise


@pytest.fixture
def advertised(sqlite, clock):
    """Radio adds 8 a day in each of two states, whose names are markup."""
    clock.now = time.time() - 41 * DAY  # the command reads the real clock
    with Learner(sqlite, "ads", "14d", period="1d", clock=clock, seed=0) as ads:
        advertise(ads, clock, 40, {(state, "radio"): 8 for state in MARKUP[:2]}, MARKUP[:2])
        ads.decide(MARKUP, state=MARKUP[0], id="today")
    return sqlite


def test_the_page_shows_effects_the_lag_the_fit_and_the_schedule(start, advertised, page, visit):  # noqa: F811
    visit(client := start(advertised), "?still&by=x&find=today&try=1")
    assert page.inner_text(".headline") == "'radio' is clearly above the average action."
    assert "radio clear" in page.inner_text(".estimates tbody tr")
    assert page.locator(".lag rect").count() == 15
    assert page.get_attribute(".fit .dots", "d").count("M") == 40
    assert page.locator(".schedule").count() == 2
    assert MARKUP[0] in page.inner_text(".held")
    assert (page.title(), page.locator("img").count(), fits(page)) == ("Belated", 0, True)

    status = client.get("/v1/learners/ads?by=state").json()
    assert PeriodStatus(**status).model_dump() == status
    assert [samples(client)[f"belated_{key}", "ads"] for key in ("totals", "missing")] == [80, 0]


def test_a_new_learners_page_says_what_to_call(start, sqlite, clock, page, visit):  # noqa: F811
    client = start(sqlite)
    client.put("/v1/learners/ads", json={"window": "7d", "period": "1d"})
    visit(client)
    assert "/v1/learners/ads/totals" in page.inner_text("main")
    client.post("/v1/learners/ads/totals", json={"value": 3, "at": clock.now - DAY})
    visit(client)
    assert page.inner_text(".headline") == "Too early to tell."


def test_the_command_shows_the_same(advertised):
    def shown(*flags):
        return (
            CliRunner().invoke(app, ["status", advertised, *flags], catch_exceptions=False).output
        )

    assert "ads: period 1 day (UTC), window 14 days" in shown()
    assert "chosen" in shown("--id", "today")
    assert shown("--by", "state").count(MARKUP[1]) > shown().count(MARKUP[1])
