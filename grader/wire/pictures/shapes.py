"""Recognises the charts that Matplotlib keeps only as loose lines and polygons.

These are box plots, histograms that are drawn as one outline, and capped error bars. Boxes and
histograms must be upright, so the caller swaps x and y to try a chart that lies on its side.
"""

from __future__ import annotations

import math
from itertools import pairwise, takewhile

from grader.wire.pictures.bars import Bar

Points = list[list[float]]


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
