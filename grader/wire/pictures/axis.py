"""Turns positions on a Matplotlib axis into what a reader sees there: numbers, dates or names.

A *tick* is a labelled position on an axis.
"""

from __future__ import annotations

import bisect
import contextlib
import datetime
from importlib import import_module
from typing import Any

# How near to a tick a mark must be to take the tick's label. Bars and boxes may be half the usual
# distance between ticks away, since a group of them stands on both sides of its tick.
ON_A_TICK = 1e-9
BESIDE_A_TICK = 0.5


def class_names(*objects: Any) -> set[str]:
    """The names of the objects' classes and of all their bases."""
    return {base.__name__ for each in objects for base in type(each).__mro__}


class Axis:
    """Reads one axis."""

    def __init__(self, axis: Any) -> None:
        self._locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
        self._kinds = class_names(self._locator, formatter)
        self._has_categories = "StrCategoryLocator" in self._kinds
        is_named = "FixedLocator" in self._kinds and self._kinds & {
            "FuncFormatter",
            "FixedFormatter",
        }
        places = (
            list(map(float, axis.get_majorticklocs())) if is_named or self._has_categories else []
        )
        labels = zip(places, map(str, formatter.format_ticks(places)), strict=True)
        self.names = {place: _meaning(label) for place, label in sorted(labels) if label}
        # Whether the code chose these names. seaborn's own numbers are categories that start at 0.
        self.has_labels = "FuncFormatter" in self._kinds or (
            self._has_categories and list(self.names.values()) != places
        )
        self.periods: dict[Any, Any] = {}

    def read(self, places: list[Any], reach: float) -> list[Any]:
        """What the axis says at these places. A gap (NaN) stays a gap.

        Names are used only if every place is within the distance `reach` of a named tick.
        """
        known = [place for place in places if abs(place) < 1e18]
        if "TimeSeries_DateLocator" in self._kinds:  # pandas counts periods
            found = list(map(self._start_of_period, known))
        elif "DateLocator" in self._kinds:
            dates = import_module("matplotlib.dates").num2date(known)
            found = [date.replace(tzinfo=None) for date in dates]
        elif self.names and (reach or self._has_categories):
            ticks, reach = list(self.names), max(reach, ON_A_TICK)
            near = [ticks[min(bisect.bisect(ticks, x - reach), len(ticks) - 1)] for x in known]
            if any(abs(tick - place) >= reach for tick, place in zip(near, known, strict=True)):
                return places
            found = [self.names[tick] for tick in near]
        else:
            return places
        readings = dict(zip(known, found, strict=True))
        return [readings.get(place, place) for place in places]

    def _start_of_period(self, place: float) -> Any:
        period = import_module("pandas").Period(ordinal=round(place), freq=self._locator.freq)
        start = period.start_time.to_pydatetime()
        last_day = period.end_time.normalize().to_pydatetime()
        if last_day > start:
            self.periods[last_day] = start
        return start


def _meaning(name: str) -> Any:
    """Turns a tick's label into a number or a date if it is either, and otherwise keeps the text.

    pandas draws a bar at 0 and labels it "2020", while pyplot draws it at 2020. Both must agree.
    """
    with contextlib.suppress(ValueError):
        return float(name) if name[-1:].isdigit() else name
    with contextlib.suppress(ValueError):
        return datetime.datetime.fromisoformat(name) if name.endswith(" 00:00:00") else name
    return name
