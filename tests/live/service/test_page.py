import re
import subprocess
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest

from belated.live.api.requests import Decide, Reward, Settings
from belated.live.rules.entries import DecisionEntry, RewardEntry
from belated.live.service import charts
from belated.live.service import page as status_page

PHONE = {"width": 390, "height": 740}
MARKUP = ["<script>document.title='x'</script>", "\"'></title></svg><img src=x>", "=1+1", "{{7*7}}"]


@pytest.fixture
def visit(page):
    """Opens a client's page, which must load nothing else and break no policy."""
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda one: urlsplit(one.url).path == "/" or faults.append(one.url))
    yield lambda client, query="?still": page.goto(str(client.base_url.join("/" + query)))
    assert [one for one in faults if "status of 4" not in one] == []


def fits(page):
    page.set_viewport_size(PHONE)
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def decide(engine, name, offers):
    futures = [engine.submit(name, DecisionEntry.of(Decide(actions=actions))) for actions in offers]
    return [future.result() for future in futures]


def trade(client, clock, rates, count=3000, default="plain"):
    """Make decisions whose rewards come at once. `rates` is a function of context and action."""
    rng, engine = np.random.default_rng(0), client.engine
    for first in range(0, count, 300):
        contexts = [
            {
                "country": str(rng.choice(["DE", "FR"])),
                "user": {"price": rng.integers(1000)},
                "new": True,
            }
            for _ in range(300)
        ]
        ids = [f"visit {first + place}" for place in range(300)]
        people = [f"person {(first + place) % 1000}" for place in range(300)]
        made = engine.decide_many("shop", ["coupon", "plain"], contexts, ids, people, default)
        rows = zip(ids, contexts, made["action"], strict=True)
        clock.now += 1000
        engine.reward_many(
            "shop", [{"id": id, "value": 1} for id, *case in rows if rng.random() < rates(*case)]
        )


def by_country(context, action):
    return 0.2 if action == "plain" else 0.7 if context["country"] == "DE" else 0.02


def test_the_empty_pages_commands_lead_to_a_first_reward(page, visit, start, sqlite, monkeypatch):
    monkeypatch.setattr(status_page, "_REFRESH", 1)
    client = start(sqlite)
    visit(client, "")
    assert fits(page)
    create, *rest = page.locator("pre").all_inner_texts()
    subprocess.run(f"{create} --fail --noproxy '*'", shell=True, check=True)
    page.get_by_text("No decisions yet").wait_for()
    assert page.locator("pre").all_inner_texts() == rest
    for command in rest:
        subprocess.run(f"{command} --fail --noproxy '*'", shell=True, check=True)
    page.locator("dd.rewards", has_text="1").wait_for()


@pytest.mark.parametrize(
    ("lost", "kind", "words"), [(0, "better", "a gain of"), (1, "worse", "a loss of")]
)
def test_the_page_opens_with_the_verdict(page, visit, client, clock, lost, kind, words):
    client.patch("/v1/learners/shop", json={"holdout": 0.3, "explore": 1})
    trade(client, clock, lambda _, action: 0.5 if (action == "plain") == lost else 0.1)
    visit(client)
    lift, said = client.get("/v1/learners/shop").json()["lift"], page.inner_text(f".verdict.{kind}")
    assert said.startswith(f"The learner is doing {kind} than the holdout.")
    assert f"{abs(lift['lift']) / lift['holdout']:.0%} {'less' if lost else 'more'}" in said
    assert (
        f"{words} {abs(lift['total']):,.0f} in all, over its {3000 - lift['held_out']:,} decisions"
        in said
    )
    assert "The holdout, which the learner leaves alone, gets your default, 'plain'." in said
    assert fits(page)


def test_the_page_explains_finds_and_tries_with_no_script(browser, client, clock):
    trade(client, clock, by_country)
    with browser.new_context(java_script_enabled=False, viewport=PHONE) as context:
        (page := context.new_page()).goto(str(client.base_url))
        assert page.inner_text(".drivers li >> nth=0").split()[0] == "country"
        best = {
            row.split()[0]: row.split()[1]
            for row in page.locator(".by >> nth=0 >> tbody tr").all_inner_texts()
        }
        assert best == {"DE": "coupon", "FR": "plain"}
        page.get_by_role("link", name="user.price").click()
        assert page.locator(".by tbody tr").count() == 5

        page.fill("[name=find]", " person 7 ")
        page.get_by_role("button", name="Find").click()
        assert page.locator(".theirs tbody th").all_inner_texts() == [
            "visit 2007",
            "visit 1007",
            "visit 7",
        ]
        page.get_by_role("link", name="visit 1007").click()
        stored = client.get("/v1/learners/shop/decisions/visit 1007").json()
        assert f"country: {stored['context']['country']}" in page.inner_text(".facts")
        assert f"{stored['action']}, with a chance of" in page.inner_text(".facts")
        assert page.locator(".found .estimates tbody tr").count() == 2
        assert page.locator("html").bounding_box()["width"] <= PHONE["width"]

        for country, action in best.items():
            page.fill("[name='k.country']", country)
            page.fill("[name='k.user.price']", "500")
            page.get_by_role("button", name="Try").click()
            assert page.inner_text(".tried tbody th >> nth=0") == action
    assert client.get("/v1/learners/shop").json()["decisions"] == 3000


def test_a_refresh_keeps_focus_scroll_and_typing_and_drops_a_forgotten_subject(
    page, visit, client, clock, monkeypatch
):
    monkeypatch.setattr(status_page, "_REFRESH", 1)
    trade(client, clock, by_country, 300)
    visit(client, "?find=person 7&try=1")
    assert fits(page)
    assert "visit 7" in page.inner_text(".theirs")
    page.fill("[name='k.country']", "half-typed")
    place = page.evaluate("scrollY")
    decide(client.engine, "shop", [["coupon", "plain"]])
    page.locator("dd.decisions", has_text="301").wait_for()
    assert page.evaluate("[document.activeElement.value, scrollY]") == [
        "half-typed",
        pytest.approx(place, abs=60),
    ]
    page.get_by_role("link", name="Last week").focus()
    client.delete("/v1/learners/shop/subjects/person 7")
    page.get_by_text("Not found").wait_for()
    assert page.evaluate("document.activeElement.textContent") == "Last week"
    assert page.input_value("[name='k.country']") == "half-typed"
    assert "visit 7" not in page.content()


def test_live_traffic_is_not_lost_after_an_import_and_a_stop_is_told(page, visit, client, clock):
    old = DecisionEntry.of(Decide(actions=["old"], taken="old"))
    past = [old._replace(at=clock.now - 28_800 * turn) for turn in range(120, 2000)]
    assert sum(map(len, client.engine.append("shop", past))) == 1880
    for _ in range(30):
        decide(client.engine, "shop", [["new"]])
        clock.now += 60
    visit(client)
    assert (page.inner_text(".choices [aria-current]"), page.inner_text(".legend")) == (
        "Last hour",
        "new",
    )
    assert page.locator(".warning").count() == 0
    page.get_by_text("All time").click()
    page.locator(".legend", has_text="old").wait_for()
    clock.now += 3 * 3600
    visit(client)
    assert "Decisions have stopped" in page.inner_text(".warning")


def test_what_is_not_known_yet_says_when_and_a_large_holdout_is_not_all(page, visit, client):
    client.patch("/v1/learners/shop", json={"holdout": 0.995})
    names = [f"{'campaign/winter/' * 4}{end}" for end in ("a" + "x" * 30, "b" + "x" * 30, "c")]
    decide(client.engine, "shop", [[name] for name in names])
    visit(client)
    assert "or else when the first window closes, at 2027-01-15 09:00:00 UTC" in page.inner_text(
        "main"
    )
    assert "The holdout is 99.5% of" in page.inner_text("main")
    assert len(set(page.locator(".legend li").all_inner_texts())) == 3


def test_a_browser_is_refused_in_words(page, visit, client, start, sqlite):
    assert visit(client, "?learner=<b>").status == 422
    assert visit(client, "?learner=shops").status == 404
    assert page.inner_text("h2") == "There is no such learner"
    assert fits(page)
    refused = start(sqlite, "secret").get("/", headers={"Accept": "text/html"}, auth=("", "wrong"))
    assert (refused.status_code, refused.headers["www-authenticate"][:5]) == (401, "Basic")
    assert "<h2>This page needs a token</h2>" in refused.text
    assert client.get("/?learner=shops").json()["code"] == "not_found"


@pytest.mark.parametrize("text", MARKUP)
def test_markup_in_contexts_ids_and_questions_stays_text(page, visit, client, text):
    body = {
        "actions": [text],
        "context": {text: text},
        "id": text,
        "subject": text,
        "default": text,
    }
    client.post("/v1/learners/shop/decisions", json=body)
    client.engine.call("shop", RewardEntry(text, 1.0, text))
    visit(
        client,
        "?"
        + urlencode(
            {"still": 1, "by": text, "find": text, "try": 1, f"k.{text}": text, "range": text}
        ),
    )
    assert page.inner_text(".by tbody th") == page.inner_text(".theirs tbody th") == text
    assert f"{text}: {text}" in page.inner_text(".facts")
    assert page.input_value("form >> nth=1 >> label input") == text
    assert (page.locator("main script, img").count(), page.title()) == (0, "Belated")
    assert fits(page)


def test_the_page_shows_what_the_status_says(page, visit, client, clock):
    client.patch("/v1/learners/shop", json={"holdout": 0.3})
    decisions = []
    for _ in range(4):
        made = decide(client.engine, "shop", [["good", "bad"]] * 100)
        clock.now += 10
        for one in made:
            client.engine.submit(
                "shop", RewardEntry.of(one.id, Reward(value=int(one.action == "good")))
            ).result()
        decisions += made
        client.get("/v1/learners/shop")
        clock.now += 500
    visit(client)
    assert page.inner_text("dd.pending") == "400"
    assert page.inner_text(".headline").endswith("beats the holdout. provisional")
    assert (
        "no verdict comes before the first window closes, at 2027-01-15 09:00:00"
        in page.inner_text(".verdict")
    )
    assert "can still earn, since their window is open" in page.inner_text("dl")
    assert page.locator(".shares path").count() == 2
    assert page.locator(".bars li").count() == 12
    good = page.locator("tr", has_text="good").locator("td").all_inner_texts()
    assert int(good[0]) == sum(one.action == "good" for one in decisions)
    assert float(good[1]) == pytest.approx(1, abs=0.2)

    clock.now += 7200
    for one in decisions:
        client.engine.submit("shop", RewardEntry.of(one.id, Reward(value=1, key="after"))).result()
    status = client.get("/v1/learners/shop").json()
    visit(client)
    assert page.inner_text("dd.pending") == "0"
    assert "provisional" not in page.inner_text("main")
    assert float(page.inner_text(".lift b")) == pytest.approx(status["lift"]["lift"], rel=0.01)
    assert status["warnings"]
    shown = page.locator(".warning").all_text_contents()
    assert shown[1:] == [f"Warning: {warning}" for warning in status["warnings"]]
    assert fits(page)


def test_markup_in_names_stays_text(page, visit, client):
    decide(client.engine, "shop", [[name] for name in MARKUP])
    visit(client)
    assert set(page.locator("tbody th").all_inner_texts()) == set(MARKUP)
    assert set(page.locator(".shares title").all_text_contents()) == set(MARKUP)
    assert page.locator("main script, img").count() == 0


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
    chart = charts.traffic({"traffic": traffic, "ranges": {}}, "all")
    assert chart.bands == [
        ("b", "M0 100V0.0H50.00V100.0H100.00V100Z"),
        ("a", "M0 100V75.0H50.00V100.0H100.00V100Z"),
    ]
    assert (chart.peak, chart.end) == (4, "2026-01-31 10:00")
