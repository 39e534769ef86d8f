"""Works out how the bars of a chart stand: in groups, or in front of each other.

With two *series* of bars that are 0.4 wide, a chart has bars at 0.8 and 1.2, at 1.8 and 2.2, and so
on. A reader sees *groups* at 1 and at 2, and would see the same with any other width. Every
function expects an upright chart.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from itertools import combinations, pairwise
from typing import NamedTuple

# A distance counts as greater than another only beyond this factor, which allows for rounding.
_SLACK = 1.001
_MOST_SERIES = 100  # more looks than this are the shades of a colour scale


class Bar(NamedTuple):
    """One bar, in the coordinates of the axes."""

    middle: float
    width: float
    base: float
    length: float
    look: str = ""


def group_places(
    sets: list[list[Bar]], ticks: Collection[float], legend_size: int
) -> dict[Bar, float]:
    """The place of each bar's group. Empty if the bars don't stand in groups.

    Each of the `sets` was drawn by one call. `ticks` are the places that have a name on the axis.
    """
    row = sorted(bar for bars in sets for bar in bars if math.isfinite(bar.middle))
    if len(row) < 2:
        return {}
    # A lone group has no pattern that repeats, so only a legend that names each bar shows it.
    if len(row) == len({bar.look for bar in row}) == legend_size:
        return _grouped_by_gaps(row, ticks, fewest=1)
    if len(sets) == 1 and _is_histogram(row):
        return {}
    return _grouped_by_looks(row, ticks) or _grouped_by_gaps(row, ticks, fewest=2)


def _is_histogram(row: list[Bar]) -> bool:
    """Whether the bars are evenly spaced, as bins are whatever their colours.

    Several bars to each whole number may still be groups that touch.
    """
    distances = [right.middle - left.middle for left, right in pairwise(row)]
    fills_whole_numbers = round(min(distances) * len({bar.look for bar in row}), 9) == 1
    return max(distances) < min(distances) * _SLACK and not fills_whole_numbers


def _grouped_by_looks(row: list[Bar], ticks: Collection[float]) -> dict[Bar, float]:
    """Finds groups in which each look (a colour and a pattern) always has the same position.

    The bars of one look are then a series. A group may lack any series.
    """
    if len({bar.look for bar in row}) > _MOST_SERIES:
        return {}
    offsets, widest = _offsets(row), max(bar.width for bar in row)
    # A *slot* is a position within a group. Series that are stacked share a slot.
    slots = sorted({round(offset, 10) for offset in offsets.values()})
    if len(slots) < 2:
        return {}
    # For each bar, where its group has the slot 0. The bars of one group agree on that.
    origins = {bar: bar.middle - offsets[bar.look] for bar in row}
    group_distances = [b - a for a, b in pairwise(sorted(origins.values())) if b - a > widest / 1e6]
    # The distances between neighbouring bars: within a group, and from one group to the next.
    within = max(b - a for a, b in pairwise(slots))
    between = min(group_distances, default=0) - (slots[-1] - slots[0])
    if not (_are_side_by_side(within, widest) and within < between * _SLACK):
        return {}
    # Bars that each have their own tick are plain bars, which may be coloured as gains and losses.
    # But wide bars with gaps between their groups may all be on whole numbers, as at 9, 11, 19, 21.
    may_be_wide_groups = not ticks and widest >= 1 and between >= within * _SLACK
    if _are_on_ticks([bar.middle for bar in row], ticks) and not may_be_wide_groups:
        return {}
    return _placed(origins, slots, ticks)


def _grouped_by_gaps(row: list[Bar], ticks: Collection[float], fewest: int) -> dict[Bar, float]:
    """Finds `fewest` or more groups by their spacing alone, as when each has a colour of its own.

    That is weaker evidence, so the groups must all be alike, narrower than 1, and on ticks.
    """
    middles = sorted({round(bar.middle, 10) for bar in row})  # a stack counts once
    closest = min((right - left for left, right in pairwise(middles)), default=0)
    groups = [middles[:1]]
    for left, right in pairwise(middles):
        if right - left > closest * _SLACK:
            groups.append([])
        groups[-1].append(right)
    slots = [middle - middles[0] for middle in groups[0]]
    are_alike = len(groups) >= fewest and all(len(group) == len(slots) for group in groups)
    are_close = _are_side_by_side(closest, max(bar.width for bar in row)) and slots[-1] * _SLACK < 1
    if not (are_alike and are_close) or _are_on_ticks(middles, ticks):
        return {}
    origins = {middle: group[0] for group in groups for middle in group}
    places = _placed({bar: origins[round(bar.middle, 10)] for bar in row}, slots, ticks)
    return places if _are_on_ticks(places.values(), ticks) else {}


def _placed(
    origins: dict[Bar, float], slots: list[float], ticks: Collection[float]
) -> dict[Bar, float]:
    """Puts each group at its centre, unless the ticks are under one of its slots instead."""
    centre = (slots[0] + slots[-1]) / 2
    on_ticks = (
        slot
        for slot in (centre, *slots)
        if _are_on_ticks([origin + slot for origin in origins.values()], ticks)
    )
    chosen = next(on_ticks, centre)
    return {bar: round(origin + chosen, 10) for bar, origin in origins.items()}


def _offsets(row: list[Bar]) -> dict[str, float]:
    """For each look, how far its series stands to the right of the first bar's series.

    Neighbours within a group are closer than neighbours from two groups. So each further series is
    placed by the closest pair of neighbours that links it to a series that is already placed.
    """
    links = []
    for left, right in pairwise(row):
        links.append((right.middle - left.middle, left.look, right.look))
        links.append((left.middle - right.middle, right.look, left.look))
    links.sort(key=lambda link: round(abs(link[0]), 9))
    offsets = {row[0].look: 0.0}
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


def _are_on_ticks(places: Collection[float], ticks: Collection[float]) -> bool:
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
