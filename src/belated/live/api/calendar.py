"""Numbered periods in a time zone. Days start at midnight, and weeks on Monday."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from belated.live.api.fields import DAY

_MONDAY = datetime(1970, 1, 5)  # period 0 starts here, in the zone's local time
_HOUR = 3600
# Periods of up to an hour use the zone's offset on this day. Otherwise the end of summer time would
# merge two of them.
_FIXED_DAY = datetime(2025, 1, 1, tzinfo=UTC).timestamp()


class Calendar(NamedTuple):
    """Numbers the periods in a time zone. `period`, in seconds, is whole days or divides a day."""

    period: float
    timezone: str

    def seconds(self, at: float | datetime) -> float:
        """Return a time as seconds since the epoch. One with no offset is in this zone."""
        if isinstance(at, datetime):
            return at.replace(tzinfo=at.tzinfo or self._zone).timestamp()
        return at

    def number(self, at: float) -> int:
        """Return the number of the period that holds a time.

        >>> berlin = Calendar(DAY, "Europe/Berlin")
        >>> berlin.label(berlin.number(datetime(2026, 7, 1, 22, 30, tzinfo=UTC).timestamp()))
        '2026-07-02'
        """
        since = at + self._offset(at) - (_MONDAY - datetime(1970, 1, 1)).days * DAY
        return round(1e6 * since) // round(1e6 * self.period)  # in whole microseconds, to be exact

    def start(self, number: int) -> float:
        """Return the time at which a period begins."""
        clock = _MONDAY + timedelta(seconds=number * self.period)
        if self.period > _HOUR:
            return self.seconds(clock)
        return (at := clock.replace(tzinfo=UTC).timestamp()) - self._offset(at)

    def label(self, number: int) -> str:
        """Format a period's start: a date, or for periods under a day a time with its offset."""
        start = datetime.fromtimestamp(self.start(number), self._zone)
        return (start if self.period < DAY else start.date()).isoformat()

    @property
    def _zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def _offset(self, at: float) -> float:
        time = datetime.fromtimestamp(at if self.period > _HOUR else _FIXED_DAY, self._zone)
        return (time.utcoffset() or timedelta()).total_seconds()
