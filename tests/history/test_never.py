"""A time beside "no outcome" may be a last contact, a placeholder, or a final refusal."""

import pytest

from belated.history.estimates import estimate
from belated.history.layout import Layout
from belated.history.reading import read_log

DELAYS = {"duration": "delay", "event": "sale"}
DEALS = {"decided": "created", "outcome_at": "ended", "as_of": "2025-06-30"}


def read(rows, **flags):
    """Give both actions the same rows, and return their rate within 30 days and the warnings."""
    log = read_log([row | {"arm": arm} for arm in "AB" for row in rows], Layout("arm", **flags))
    return estimate(log, 30).curves["A"].rate, " ".join(log.warnings)


def sales(*groups):
    return [{"sale": sale, "delay": delay} for count, sale, delay in groups for _ in range(count)]


def deals(column="stage", won="Won", lost="Lost", pending="Open"):
    """Of 100 deals, 20 are won on day 10, 60 are lost on day 5, and 20 are still open."""
    groups = (20, won, "2025-03-11"), (60, lost, "2025-03-06"), (20, pending, None)
    return [
        {"created": "2025-03-01", column: code, "ended": date}
        for count, code, date in groups
        for _ in range(count)
    ]


def test_a_few_real_durations_do_not_make_the_zeros_beside_them_real():
    rate, said = read(sales((10, 1, 2), (88, 0, 0), (2, 0, 5)), **DELAYS)
    assert rate == pytest.approx(0.1)
    assert "taken to be watched to the end: 176" in said


def test_many_zeros_among_real_durations_are_pointed_out_and_the_flag_reads_them():
    rows = sales((10, 1, 2), (30, 0, 0), (60, 0, 40))
    rate, said = read(rows, **DELAYS)
    assert rate == pytest.approx(10 / 70)
    assert "count for nothing: 60" in said
    assert read(rows, never=["0"], **DELAYS)[0] == pytest.approx(0.1)


def test_never_zero_keeps_the_outcomes_that_came_at_once():
    rows = sales((10, 1, 0), (10, 1, 2), (80, 0, 0))
    assert read(rows, never=["0"], **DELAYS)[0] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("rows", "event", "never"),
    [
        (deals(), "stage=Won", "stage=Lost"),
        (deals("IsWon", "true", "false", "false"), "IsWon", "IsWon=false"),
    ],
)
def test_a_lost_deal_is_pointed_out_and_is_not_censored_once_named(rows, event, never):
    rate, said = read(rows, event=event, **DEALS)
    assert rate == pytest.approx(20 / 40)
    assert f"add --never {never}." in said
    rate, said = read(rows, event=event, never=[never], **DEALS)
    assert rate == pytest.approx(0.2)
    assert "--never" not in said


def test_a_trial_is_warned_of_only_if_it_censors_by_several_codes():
    rows = sales((10, 2, 3), (10, 0, 9))
    flags = DELAYS | {"event": "sale=2"}
    assert read(rows, **flags)[1] == ""
    assert "is '0', '1' were read as unfinished" in read(rows + sales((5, 1, 4)), **flags)[1]


def test_a_flag_that_is_named_for_censoring_is_pointed_out():
    rows = [{"AVAL": 20 if censored else 3, "CNSR": censored} for censored in (0, 1, 1, 1)]
    assert "--event CNSR=0" in read(rows, duration="AVAL", event="CNSR")[1]
    assert read(rows, duration="AVAL", event="CNSR=0") == (0.25, "")


def test_a_rare_blank_among_real_durations_is_a_missing_value():
    rate, said = read(sales((50, 1, 2), (150, 0, 40), (1, 0, None)), **DELAYS)
    assert rate == pytest.approx(50 / 200)
    assert "never watched: 2" in said


def test_a_code_for_no_outcome_leaves_alone_the_durations_that_equal_it():
    rows = sales((10, 1, 2), (10, 1, 3), (80, 2, 40))
    assert read(rows, never=["2"], **DELAYS)[0] == pytest.approx(0.2)
