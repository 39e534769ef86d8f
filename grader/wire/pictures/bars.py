"""Works out how the bars of a chart stand: in groups, or in front of each other.

With two *series* of bars that are 0.4 wide, a chart has bars at 0.8 and 1.2, at 1.8 and 2.2, and so
on. A reader sees *groups* at 1 and at 2, and would see the same with any other width. Every
function expects an upright chart.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import combinations, pairwise
from typing import NamedTuple

# A distance counts as greater than another only beyond this factor, which allows for rounding.
_SLACK = 1.001


class Bar(NamedTuple):
    """One bar, in the coordinates of the axes."""

    middle: float
    width: float
    base: float
    length: float
    look: str = ""


def centred(sets: list[list[Bar]], ticks: Collection[float]) -> list[list[float]]:
    """The place of each bar: its group's place if the bars stand in groups, or else its middle.

    Each of the `sets` was drawn by one call. `ticks` are the places that have a name on the axis.
    A series is a set, or all the bars of one colour that were drawn one at a time.
    """
    series = [bars[0].look if len(bars) == 1 else str(n) for n, bars in enumerate(sets)]
    row = sorted((bar.middle, key) for key, bars in zip(series, sets, strict=True) for bar in bars)
    widest = max((bar.width for bars in sets for bar in bars), default=0)
    shifts = _shifts(row, widest, ticks)
    return [
        [round(bar.middle + shifts[key], 10) if shifts else bar.middle for bar in bars]
        for key, bars in zip(series, sets, strict=True)
    ]


def _shifts(
    row: list[tuple[float, str]], widest: float, ticks: Collection[float]
) -> dict[str, float]:
    """How far each series must move to reach its groups' places. Empty if there are no groups.

    `row` has the middle and the series of each bar, from left to right. A group may lack any
    series.
    """
    offsets = _offsets(row)
    # A *slot* is a position within a group. Series that are stacked share a slot.
    slots = sorted({round(offset, 10) for offset in offsets.values()})
    if len(slots) < 2:
        return {}
    # For each bar, where its group has the slot 0. The bars of one group agree on that.
    origins = sorted(middle - offsets[series] for middle, series in row)
    group_distances = [b - a for a, b in pairwise(origins) if b - a > widest * 1e-6]
    # The distances between neighbouring bars: within a group, and from one group to the next.
    within = max(b - a for a, b in pairwise(slots))
    between = min(group_distances, default=0) - (slots[-1] - slots[0])
    if not (_are_side_by_side(within, widest) and within < between * _SLACK):
        return {}
    # Bars that each have their own tick are plain bars, which may be coloured as gains and losses.
    # But wide bars with gaps between their groups may all be on whole numbers, as at 9, 11, 19, 21.
    may_be_wide_groups = not ticks and widest >= 1 and between >= within * _SLACK
    if _are_on_ticks([middle for middle, _ in row], ticks) and not may_be_wide_groups:
        return {}
    # A group stands at its centre, unless the ticks are under one of the slots instead.
    centre = (slots[0] + slots[-1]) / 2
    on_ticks = (n for n in (centre, *slots) if _are_on_ticks([x + n for x in origins], ticks))
    place = next(on_ticks, centre)
    return {series: place - offset for series, offset in offsets.items()}


def _offsets(row: list[tuple[float, str]]) -> dict[str, float]:
    """How far each series stands to the right of the first bar's series.

    Neighbours within a group are closer than neighbours from two groups. So each further series is
    placed by the closest pair of neighbours that links it to a series that is already placed.
    """
    links = []
    for (left, left_series), (right, right_series) in pairwise(row):
        links.append((right - left, left_series, right_series))
        links.append((left - right, right_series, left_series))
    links.sort(key=lambda link: round(abs(link[0]), 9))
    offsets = {series: 0.0 for _, series in row[:1]}
    while True:
        for distance, placed, other in links:
            if placed in offsets and other not in offsets:
                offsets[other] = offsets[placed] + distance
                break
        else:
            return offsets


def _are_side_by_side(distance: float, width: float) -> bool:
    """Whether bars whose middles are this far apart neither hide each other nor stand apart."""
    return width / 4 < distance < width * 1.5


def _are_on_ticks(places: list[float], ticks: Collection[float]) -> bool:
    """Whether each place is on a named tick, or on a whole number if no tick is named."""
    return all(any(abs(x - tick) < 1e-9 for tick in ticks or [(x + 0.5) // 1]) for x in places)


def has_overlap(bars: list[Bar]) -> bool:
    """Whether a bar stands in front of another at the same place."""
    spans: dict[float, list[list[float]]] = {}
    for bar in bars:
        ends = sorted(float(f"{end:.9g}") for end in (bar.base, bar.base + bar.length))
        spans.setdefault(round(bar.middle, 9), []).append(ends)
    pairs = (pair for ends in spans.values() for pair in combinations(ends, 2))
    return any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in pairs)
