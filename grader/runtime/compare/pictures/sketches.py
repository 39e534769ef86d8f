"""Draws a figure's marks as a small SVG, for a report.

Both the expected figure and the student's are drawn from the model, so the sketches show just what
was compared, and grading needs neither the reference nor Matplotlib.
"""

from __future__ import annotations

import base64
import datetime
import math
import re
from collections.abc import Iterator
from html import escape
from itertools import zip_longest
from typing import Any

from grader.runtime.compare.pictures.marks import Mark, grids_of, is_stacked, marks_of, said
from grader.wire.pictures.model import Figure, Plot

_WIDTH, _HEIGHT = 340, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 320, 62, 268  # of the part that holds the marks
_MOST_PLOTS = 4
_MOST_MARKS = 3000  # a larger figure gets no sketch, to keep reports small
_MOST_NAMES = 12


def sketch(figure: Figure, other: Figure, caption: str) -> str:
    """The sketch as a `data:` URL, on scales that fit `other` too. Empty for a large figure."""
    plots = figure.plots[:_MOST_PLOTS]
    cells = sum(len(row) for plot in plots for grid in grids_of(plot) for row in grid)
    if sum(len(marks_of(plot)) for plot in plots) + 3 * cells > _MOST_MARKS:
        return ""
    pairs = zip_longest(plots, other.plots[: len(plots)], fillvalue=Plot())
    parts = [
        f'<g transform="translate(0 {n * _HEIGHT})">{"".join(_plot(*pair))}</g>'
        for n, pair in enumerate(pairs)
    ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" font-family="sans-serif" '
        f'height="{_HEIGHT * max(len(plots), 1)}" font-size="11" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white" stroke="#ccc"/>'
        f'<text x="{_WIDTH / 2}" y="16" font-weight="bold">{caption}</text>{"".join(parts)}</svg>'
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


class _Axis:
    """Places the readings of one axis between two pixel positions."""

    def __init__(
        self, readings: list[Any], ticks: list[Any], scale: str, start: int, end: int
    ) -> None:
        self._names = [n for n in dict.fromkeys(ticks + readings) if isinstance(n, str)]
        self._is_log, self._start, self._end = scale == "log", start, end
        shown = [n for n in readings if not (self._is_log and isinstance(n, float) and n <= 0)]
        ordered = sorted(shown or [1.0], key=self._number)
        self._low, self._high = self._number(ordered[0]), self._number(ordered[-1])
        self.labelled: list[Any] = self._names[:_MOST_NAMES] or [ordered[0], ordered[-1]]
        if type(ordered[0]) is not datetime.datetime and not (self._names or self._is_log):
            self.labelled = _round_numbers(self._low, self._high) or self.labelled
        # Leave room for half a bar at each end. On a log scale, bars start at the lower end.
        room = 0.5 if self._names else (self._high - self._low) / 15 or 1
        self._low, self._high = self._low - room, self._high + room

    def __call__(self, reading: Any) -> float:
        share = max(0, self._number(reading) - self._low) / (self._high - self._low or 1)
        return round(self._start + share * (self._end - self._start), 1)

    def _number(self, reading: Any) -> float:
        if isinstance(reading, str):
            return self._names.index(reading)
        if isinstance(reading, datetime.datetime):
            return (reading.replace(tzinfo=None) - datetime.datetime.min).total_seconds()
        return (math.log(reading) if reading > 0 else -math.inf) if self._is_log else float(reading)


def _round_numbers(low: float, high: float) -> list[float]:
    """Up to six round numbers from `low` to `high`."""
    if not 1e-300 < high - low < 1e300:
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(n * power for n in (1, 2, 5, 10, 20) if n * power * 5 >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _plot(plot: Plot, other: Plot) -> Iterator[str]:
    marks = marks_of(plot)
    yield _text(_WIDTH / 2, 32, plot.title) + _text(200, _HEIGHT - 8, plot.xlabel)
    yield f'<g transform="rotate(-90)">{_text(-_HEIGHT / 2, 14, plot.ylabel)}</g>'
    if slices := [mark for mark in marks if mark.kind == "slice"]:
        yield from _pie(slices)
    elif grids := grids_of(plot):
        yield from _heat_map(plot, grids[0], grids + grids_of(other))
    else:
        yield from _chart(plot, marks, [m for m in marks_of(other) if m.kind != "slice"])


def _chart(plot: Plot, marks: list[Mark], others: list[Mark]) -> Iterator[str]:
    marks, others = (
        [m._replace(x=m.y, y=m.x) if m.kind in ("barh", "boxh") else m for m in each]
        for each in (marks, others)
    )
    xs, ys = [n for m in marks for n in m.x], [n for m in marks for n in m.y]
    # The other figure's numbers and dates widen the scales, so that equal values look equal.
    for own, more in (
        (xs, (n for m in others for n in m.x)),
        (ys, (n for m in others for n in m.y)),
    ):
        types = set(map(type, own)) - {str}
        own.extend([n for n in more if type(n) in types])
    right = _RIGHT
    if plot.xscale == "turtle":  # the same scale both ways, so that a square looks square
        xs, ys, right = xs + ys, xs + ys, _LEFT + _BOTTOM - _TOP
    x = _Axis(xs, plot.ticks[0], plot.xscale, *(_LEFT, right)[:: -1 if plot.inverted[0] else 1])
    y = _Axis(ys, plot.ticks[1], plot.yscale, *(_BOTTOM, _TOP)[:: -1 if plot.inverted[1] else 1])
    grid = [f"M{x(n)} {_TOP}V{_BOTTOM}" for n in x.labelled]
    grid += [f"M{_LEFT} {y(n)}H{right}" for n in y.labelled]
    yield f'<path d="{"".join(grid)}" stroke="#e4e4e4"/>'
    yield from _labels([(x(n), n) for n in x.labelled], [(y(n), n) for n in y.labelled])
    legend = {mark.name: _colour(mark) for mark in marks if mark.name}
    keys = (
        f'<tspan fill="{colour}"> &#9632; </tspan>{_plain(name[: 44 // len(legend)])}'
        for name, colour in list(legend.items())[:_MOST_NAMES]
    )
    yield f'<text x="{_WIDTH / 2}" y="50">{"".join(keys)}</text>'
    # The model puts a group's bars in one place, so they are set side by side again here.
    groups: dict[Any, list[Mark]] = {}
    for mark in marks:
        if mark.kind.startswith("bar"):
            groups.setdefault(mark.x if mark.kind == "bar" else mark.y, []).append(mark)
    is_grouped = not (plot.has_overlap or is_stacked(plot))
    paths: dict[str, list[str]] = {}
    for mark in marks:
        across, up = (
            [x(n) for n in mark.x] or [_LEFT, right],
            [y(n) for n in mark.y] or [_TOP, _BOTTOM],
        )
        width, cap = 5.0 if len(across) == len(up) == 1 else 1.5, "round"
        if mark.kind.startswith("bar"):
            place, key = (across, mark.x) if mark.kind == "bar" else (up, mark.y)
            group = groups[key] if is_grouped else [mark]
            width, cap = max(1, min(40, 150 / len(groups)) / len(group)), "butt"
            place[0] = round(place[0] + (group.index(mark) - (len(group) - 1) / 2) * width, 1)
        strokes = [(across, up, width, cap)]
        if mark.kind.startswith("box"):  # the whiskers are thin, and each half of the box is thick
            strokes += [
                (across[n : n + 2] or across, up[n : n + 2] or up, 20 - 4 * n, "butt")
                for n in (1, 2)
            ]
        for across, up, width, cap in strokes:
            style = f'stroke="{_colour(mark)}" stroke-width="{width:.3g}" stroke-linecap="{cap}"'
            paths.setdefault(style, []).append(f"M{across[0]} {up[0]}L{across[-1]} {up[-1]}")
    yield from (
        f'<path d="{"".join(path)}" {style} opacity=".8"/>' for style, path in paths.items()
    )


def _pie(slices: list[Mark]) -> Iterator[str]:
    """Each slice is a dash of a thick circle whose length is 1."""
    start = 0.0
    for mark in slices:
        share = min(max(mark.y[0], 0), 1)
        angle = math.tau * (start + share / 2)
        yield (
            f'<circle cx="170" cy="170" r="42" fill="none" stroke="{_colour(mark)}" '
            f'stroke-width="84" pathLength="1" stroke-dasharray="0 {start:.4f} {share:.4f} 1"/>'
        )
        words = f"{mark.name[:10]} {share:.1%}"
        yield _text(170 + 122 * math.cos(angle), 174 + 100 * math.sin(angle), words)
        start += share


def _heat_map(plot: Plot, rows: list[list[Any]], grids: list[list[list[Any]]]) -> Iterator[str]:
    """Shades each cell on the scale of all the `grids`, and writes its number if that fits."""
    numbers = [n for grid in grids for row in grid for n in map(_shade, row) if n is not None]
    lightness = _Axis(numbers, [], "linear", 100, 45)
    width, height = (
        (_RIGHT - _LEFT) / max([1, *map(len, rows)]),
        (_BOTTOM - _TOP) / (len(rows) or 1),
    )
    for down, row in enumerate(rows):
        for along, number in enumerate(map(_shade, row)):
            x, y = _LEFT + along * width, _TOP + down * height
            if number is not None:
                yield (
                    f'<path d="M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}H{x:.1f}" '
                    f'fill="hsl(210,70%,{lightness(number)}%)"/>'
                )
                if width > 28 and height > 12:
                    yield _text(x + width / 2, y + height / 2 + 4, f"{number:.3g}")
    # An axis may name only some of the cells, and then the names can't be placed.
    columns = plot.ticks[0] if rows and len(plot.ticks[0]) == len(rows[0]) else []
    lines = (
        plot.ticks[1][:: 1 if plot.inverted[1] else -1] if len(plot.ticks[1]) == len(rows) else []
    )
    yield from _labels(
        [(_LEFT + (n + 0.5) * width, name) for n, name in enumerate(columns)],
        [(_TOP + (n + 0.5) * height, name) for n, name in enumerate(lines)],
    )


def _shade(cell: Any) -> float | None:
    """A cell's number, or the sum of a colour's channels. None for a gap."""
    parts = cell[:3] if isinstance(cell, list) else [cell]
    is_number = all(isinstance(n, int | float) and abs(n) < 1e300 for n in parts)
    return float(sum(parts)) if is_number else None


def _labels(along: list[tuple[float, Any]], up: list[tuple[float, Any]]) -> Iterator[str]:
    """The labels of both axes. Along x, many labels take turns on two lines."""
    for n, (x, reading) in enumerate(along[:: len(along) // 16 + 1]):
        is_low = n % 2 and len(along) > 4 and isinstance(reading, str)
        yield _text(x, _BOTTOM + (27 if is_low else 14), said(reading).strip("'")[:10])
    for y, reading in up[:: len(up) // 16 + 1]:
        yield _text(_LEFT - 30, y + 4, said(reading).strip("'")[:10])


def _colour(mark: Mark) -> str:
    colour = re.match(r"#[0-9a-f]{6}", mark.look)
    return colour[0] if colour else "#246"


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}">{_plain(text[:55])}</text>'


def _plain(text: str) -> str:
    return escape("".join(filter(str.isprintable, text)))
