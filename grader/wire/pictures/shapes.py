"""Recognises the charts that Matplotlib keeps only as loose lines and polygons.

These are box plots, histograms that are drawn as one outline, and groups of bars. Every function
expects an upright chart, so the caller swaps x and y to try a chart that lies on its side.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from itertools import combinations, pairwise, takewhile
from typing import NamedTuple

Points = list[list[float]]


class Bar(NamedTuple):
    """One bar, in the coordinates of the axes."""

    middle: float
    width: float
    base: float
    length: float
    look: str = ""


def box(paths: list[Points]) -> tuple[float, list[float], int] | None:
    """The place and five numbers of the box that these paths start with, and how many paths it has.

    Matplotlib draws the box, then two whiskers, perhaps two caps, and the median.
    """
    if len(paths) < 4 or len(paths[0]) < 5 or not len(paths[1]) == len(paths[2]) == 2:
        return None
    middle = (min(paths[0])[0] + max(paths[0])[0]) / 2

    def is_centred(path: Points) -> bool:
        return len(path) == 2 and math.isclose((path[0][0] + path[1][0]) / 2, middle, abs_tol=1e-9)

    whiskers = list(
        takewhile(lambda path: is_centred(path) and path[0][0] == path[1][0], paths[1:3])
    )
    across = list(takewhile(lambda path: is_centred(path) and path[0][0] != path[1][0], paths[3:]))
    if len(whiskers) < 2 or not across:
        return None
    (first, low), (third, high) = ([y for _, y in whisker] for whisker in whiskers)
    if not {first, third} <= {y for _, y in paths[0]}:
        return None
    median = 2 if len(across) > 2 else 0
    return middle, [low, first, across[median][0][1], third, high], 4 + median


def histogram(outline: Points) -> list[Bar]:
    """The bars under an outline that climbs in steps from left to right. Empty for other shapes."""
    steps = [(a, b) for a, b in pairwise(outline) if a[0] != b[0]]
    if len(outline) < 4 or outline[0][0] != outline[1][0] or any(a[1] != b[1] for a, b in steps):
        return []
    tops = list(takewhile(lambda step: step[0][0] < step[1][0], steps))
    bottoms = steps[len(tops) :]
    if len(tops) < 2 or any(a[0] < b[0] for a, b in bottoms):
        return []
    bases = {b[0]: b[1] for _, b in bottoms}
    bars = []
    for (left, height), (right, _) in tops:
        # The outline may run along the base first.
        base, top = sorted((height, bases.get(left, outline[0][1])), key=abs)
        bars.append(Bar((left + right) / 2, right - left, base, top - base))
    return bars


def without_caps(line: Points) -> Points:
    """The stem of an error bar that seaborn draws as one line: cap, gap, stem, gap and cap."""
    has_caps = len(line) == 8 and all(
        math.isnan(line[gap][n])
        and math.isclose((line[cap][n] + line[cap + 1][n]) / 2, line[end][n], abs_tol=1e-9)
        for cap, gap, end in ((0, 2, 3), (6, 5, 4))
        for n in (0, 1)
    )
    return line[3:5] if has_caps else line


def centred(sets: list[list[Bar]], ticks: Collection[float]) -> list[list[Bar]]:
    """Moves bars that stand in groups to their group's place, so that widths don't count.

    Each series has its own offset from the groups' places, and a group may lack any series. A group
    stands at its middle, unless only one of its bars is on a named tick, or on a whole number if no
    tick is named. A series is a set, or all the bars of one colour that were drawn one at a time.
    """
    series = [bars[0].look if len(bars) == 1 else str(n) for n, bars in enumerate(sets)]
    row = sorted((bar.middle, key) for key, bars in zip(series, sets, strict=True) for bar in bars)
    offsets = _offsets(row)
    slots = sorted({round(offset, 10) for offset in offsets.values()})
    if len(slots) < 2:
        return sets
    widest = max(bar.width for bars in sets for bar in bars)
    starts = sorted(middle - offsets[key] for middle, key in row)
    steps = [b - a for a, b in pairwise(starts) if b - a > widest * 1e-6]
    within = max(b - a for a, b in pairwise(slots))
    between = min(steps, default=0) - (slots[-1] - slots[0])

    def are_on_ticks(places: list[float]) -> bool:
        return all(any(abs(x - tick) < 1e-9 for tick in ticks or [(x + 0.5) // 1]) for x in places)

    # Plain bars may come from several calls, such as one for gains and one for losses.
    are_plain = are_on_ticks([middle for middle, _ in row]) and (
        ticks or widest < 1 or between < within * 1.001
    )
    if are_plain or not widest / 4 < within < min(between * 1.001, widest * 1.5):
        return sets
    middle = (slots[0] + slots[-1]) / 2
    slot = next((n for n in (middle, *slots) if are_on_ticks([x + n for x in starts])), middle)
    return [
        [bar._replace(middle=round(bar.middle - offsets[key] + slot, 10)) for bar in bars]
        for key, bars in zip(series, sets, strict=True)
    ]


def _offsets(row: list[tuple[float, str]]) -> dict[str, float]:
    """How far each series stands from the first, judged by the closest neighbours.

    `row` has the middle and the series of each bar, from left to right.
    """
    links = [(y - x, a, b) for pair in pairwise(row) for (x, a), (y, b) in (pair, pair[::-1])]
    links.sort(key=lambda link: round(abs(link[0]), 9))
    offsets = {key: 0.0 for _, key in row[:1]}
    while found := next(
        ({b: offsets[a] + gap} for gap, a, b in links if a in offsets and b not in offsets), None
    ):
        offsets |= found
    return offsets


def has_overlap(bars: list[Bar]) -> bool:
    """Whether a bar stands in front of another at the same place."""
    spans: dict[float, list[list[float]]] = {}
    for bar in bars:
        ends = sorted(float(f"{end:.9g}") for end in (bar.base, bar.base + bar.length))
        spans.setdefault(round(bar.middle, 9), []).append(ends)
    pairs = (pair for ends in spans.values() for pair in combinations(ends, 2))
    return any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in pairs)
