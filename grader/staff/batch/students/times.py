"""Parses dates and times as people and spreadsheets write them, and refuses ambiguous dates.

This reads `--due` and the dates of extensions. `2026-03-04 23:59 America/New_York` and `Wed 4 March
2026, 11:59 PM +01:00` are both accepted. `03/04/2026` is refused, since it could be in March or in
April.
"""

from __future__ import annotations

import contextlib
import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo

# An optional weekday, a date of three parts, an optional time of day, and an optional zone.
_TIME = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<date>\w+(?:[-/., ]+\w+?)(?:[-/., ]+\d+))"
    r"(?:(?:T|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[AP])M\b)?)? ?(?P<zone>[-+A-Z]\S*)?",
    re.IGNORECASE,
)
# The orders in which a date's three parts may be written, as `strptime` formats.
_DATE_FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%d %B %Y", "%B %d %Y", "%Y %B %d", "%d %B %y", "%B %d %y"),
)


def parse_time(text: str, zone: tzinfo | None = None, hour: time | None = None) -> datetime:
    """Reads a time, with `zone` and `hour` as defaults, or raises ValueError with the cause."""
    found = _TIME.fullmatch(" ".join(text.split()))
    if not found:
        raise ValueError(f"`{text}` is not a date with a day, a month and a year.")
    day = _date(found["date"])
    zone = _zone(found["zone"]) if found["zone"] else zone
    clock = _time_of_day(found) if found["hour"] else hour
    if clock is None or zone is None:
        raise ValueError(f"`{text}` has no {'time zone' if found['hour'] else 'time of day'}.")
    return datetime.combine(day, clock, zone)


def _date(text: str) -> date:
    """Parses a date. Raises ValueError unless exactly one day fits the text."""
    # The "th" of "4th" is dropped.
    parts = re.findall(r"\d+|[a-z]{3,}", re.sub(r"sept\b", "sep", text.lower()))
    readings = set()
    for form in _DATE_FORMS:
        with contextlib.suppress(ValueError):
            readings.add(datetime.strptime(" ".join(parts), form).date())
            if form.startswith("%Y"):  # nobody writes year, day, month
                break
    if not readings:
        raise ValueError(f"`{text}` doesn't exist as a date.")
    if len(readings) > 1:
        days = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(readings))
        raise ValueError(f"`{text}` could be {days}, unlike a date that starts with its year.")
    return readings.pop()


def _time_of_day(found: re.Match[str]) -> time:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].upper() == "P" else 0)
    try:
        return time(hour, minute, second)
    except ValueError as error:
        raise ValueError(f"`{found[0]}` doesn't exist: {error}.") from None


def _zone(name: str) -> tzinfo:
    if name in ("Z", "UTC"):
        return timezone.utc
    if re.fullmatch(r"[-+]\d\d:?\d\d", name):
        return timezone(datetime.strptime(name, "%z").utcoffset() or timedelta())
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"`{name}` is not a known time zone.") from None
