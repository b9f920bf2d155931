from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated.live.api.calendar import Calendar

DAY = 86_400
ZONES = ["UTC", "Europe/Berlin", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe"]
times = st.floats(1.5e9, 2e9).map(lambda seconds: round(seconds, 3))


@given(st.sampled_from(ZONES), times)
def test_days_are_the_zones_dates_and_weeks_start_on_its_monday(zone, at):
    date = datetime.fromtimestamp(at, ZoneInfo(zone)).date()
    days, weeks = Calendar(DAY, zone), Calendar(7 * DAY, zone)
    assert days.label(days.number(at)) == str(date)
    assert weeks.label(weeks.number(at)) == str(date - timedelta(date.weekday()))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("period", [900, 3600, 7200, 21_600, DAY, 14 * DAY])
def test_every_period_of_a_year_holds_its_own_start_and_its_last_moment(zone, period):
    calendar = Calendar(period, zone)
    numbers = range(calendar.number(1.77e9), calendar.number(1.77e9 + 365 * DAY))
    starts = [*map(calendar.start, numbers)]
    assert starts == sorted(starts)
    for number, (start, end) in zip(numbers, pairwise(starts), strict=False):
        assert (calendar.number(start), calendar.number(end - 1e-3)) == (number, number)


def test_the_hour_that_comes_twice_is_two_periods():
    hours = Calendar(3600, "Europe/Berlin")
    first = hours.number(datetime(2026, 10, 25, 0, 30, tzinfo=UTC).timestamp())
    assert [hours.label(first), hours.label(first + 1)] == [
        "2026-10-25T02:00:00+02:00",
        "2026-10-25T02:00:00+01:00",
    ]
