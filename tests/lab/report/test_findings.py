import pytest

from belated.lab.report import gallery, write
from tests.lab.report.made import cell

NO_WINNER = "No agent did clearly better than another that it was compared with."


@pytest.fixture
def said(page, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_PER_KIND", 0)

    def read(*cells):
        page.goto(write(cells, tmp_path, facts={}).as_uri())
        return page.locator("#findings .lead, #findings li").all_inner_texts()

    return read


def test_the_page_opens_with_the_winner_and_its_lead(said, page):
    page.set_viewport_size({"width": 390, "height": 640})
    assert said(cell("a", (10, 21, 32)), cell("<b>")) == [  # gaps of 9, 19 and 29
        NO_WINNER,
        "No clear difference between a and <b>.",
    ]
    assert "does not mean equal" in page.locator("#findings").inner_text()
    assert said(cell("a", (10, 12, 14)), cell("<b>")) == [  # 10 ± 4.303/√3
        "<b> did.",
        "<b> did better than a: its regret was lower by 10.0 ± 2.5, over 3 seeds.",
    ]
    assert page.locator("#findings li").bounding_box()["y"] < 400


def test_without_an_optimum_the_winner_has_the_higher_final_value(said):
    lines = said(cell("a", exact=False), cell("b", (10, 12, 14), exact=False))
    assert lines[1].startswith("a did better than b: its final value was higher by 1.00 ± 0.25")


def test_an_agent_is_best_only_if_it_beat_each_of_the_others(said):
    assert said(cell("a"), cell("b", (10, 12, 14)), cell("c", (0, 50, 100))) == [
        "1 of 3 comparisons has a clear winner.",
        "a did better than b: its regret was lower by 10.0 ± 2.5, over 3 seeds.",
        "No clear difference between a and c.",
        "No clear difference between b and c.",
    ]
    lines = said(cell("a"), cell("b", (10, 12, 14)), cell("c", (14, 12, 13)))
    assert lines[1] == "a did better than every other agent."


def test_nothing_is_said_of_pairs_that_were_not_compared(said):
    others = [cell(name, (3, 0, 4)) for name in "bcdef"]
    assert said(cell("a"), *others, cell("g", (-10, -8, -9)))[1:] == [
        "g did better than a: its regret was lower by 11.0 ± 2.5, over 3 seeds.",
        "No clear difference between a and each of b; c; d; e; f.",
    ]


def test_a_study_that_can_name_no_winner_says_why(said):
    assert said(cell("a", (1,)), cell("b", (99,))) == [
        "This study cannot tell: a comparison takes two seeds or more.",
        "Too few seeds to compare a and b.",
    ]
    assert said(cell("a"), cell("b"), cell("c")) == [
        NO_WINNER,
        "The same score on every seed for any two of the 3 agents.",
    ]
    assert "nothing to compare" in said(cell("a"))[0]
