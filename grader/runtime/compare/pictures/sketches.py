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
from typing import Any

from grader.runtime.compare.pictures.marks import Mark, marks_of, said
from grader.wire.pictures.model import Figure, Plot

_WIDTH, _HEIGHT, _MARGIN = 340, 300, 55
_MOST_PLOTS = 4
_MOST_MARKS = 1500  # a larger figure gets no sketch, to keep reports small


def sketch(figure: Figure, caption: str) -> str:
    """The sketch as a `data:` URL. Empty if the figure is too large, or is an image or a pie."""
    plots = figure.plots[:_MOST_PLOTS]
    marks = list(map(marks_of, plots))
    kinds = {layer.kind for plot in plots for layer in plot.layers}
    if sum(map(len, marks)) > _MOST_MARKS or kinds & {"image", "pie"}:
        return ""
    parts = [
        f'<g transform="translate(0 {n * _HEIGHT})">{"".join(_plot(plot, marks[n]))}</g>'
        for n, plot in enumerate(plots)
    ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" font-family="sans-serif" '
        f'height="{_HEIGHT * max(len(plots), 1)}" font-size="11" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white" stroke="#ccc"/>'
        f"{_text(_WIDTH / 2, 16, caption)}{''.join(parts)}</svg>"
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


class _Axis:
    """Places the readings of one axis between two pixel positions."""

    def __init__(
        self, readings: list[Any], ticks: list[Any], scale: str, start: int, end: int
    ) -> None:
        self._names = [n for n in dict.fromkeys(ticks + readings) if isinstance(n, str)]
        self._is_log, self._start, self._end = scale == "log", start, end
        ordered = sorted(readings or [0.0], key=self._number)
        self.labelled = self._names[:12] or [ordered[0], ordered[-1]]
        self._low, high = self._number(ordered[0]), self._number(ordered[-1])
        self._span = high - self._low

    def __call__(self, reading: Any) -> float:
        share = (self._number(reading) - self._low) / self._span if self._span else 0.5
        return round(self._start + share * (self._end - self._start), 1)

    def _number(self, reading: Any) -> float:
        if isinstance(reading, str):
            return self._names.index(reading)
        if isinstance(reading, datetime.datetime):
            return (reading.replace(tzinfo=None) - datetime.datetime.min).total_seconds()
        return math.log(reading) if self._is_log and reading > 0 else float(reading)


def _plot(plot: Plot, marks: list[Mark]) -> Iterator[str]:
    marks = [m._replace(x=m.y, y=m.x) if m.kind in ("barh", "boxh") else m for m in marks]
    xs, ys = [n for m in marks for n in m.x], [n for m in marks for n in m.y]
    if plot.xscale == "turtle":  # the same scale both ways, so that a square looks square
        xs = ys = xs + ys
    x = _Axis(xs, plot.ticks[0], plot.xscale, _MARGIN + 25, _WIDTH - _MARGIN)
    y = _Axis(ys, plot.ticks[1], plot.yscale, _HEIGHT - _MARGIN + 5, _MARGIN - 10)
    yield _text(_WIDTH / 2, 32, plot.title) + _text(_WIDTH / 2, _HEIGHT - 8, plot.xlabel)
    yield f'<g transform="rotate(-90)">{_text(-_HEIGHT / 2, 12, plot.ylabel)}</g>'
    yield from (_text(x(n), _HEIGHT - 26, said(n).strip("'")[:10]) for n in x.labelled)
    yield from (_text(40, y(n) + 4, said(n).strip("'")[:8]) for n in y.labelled)
    bars = [mark for mark in marks if mark.kind.startswith("bar")]
    for mark in marks:
        across = [x(n) for n in mark.x] or [_MARGIN, _WIDTH - 20]
        up = [y(n) for n in mark.y] or [40, _HEIGHT - 40]
        width, cap = (5, "round") if len(across) == len(up) == 1 else (1.5, "round")
        if mark in bars:
            width, cap = max(1, min(24, 160 / len(bars))), "butt"
        if mark.kind.startswith("box"):  # the whiskers are thin, and each half of the box is thick
            for half in (slice(1, 3), slice(2, 4)):
                yield _stroke(across[half] or across, up[half] or up, mark, 16, "butt")
        yield _stroke(across, up, mark, width, cap)


def _stroke(across: list[float], up: list[float], mark: Mark, width: float, cap: str) -> str:
    colour = re.match(r"#[0-9a-f]{6}", mark.look)
    return (
        f'<path d="M{across[0]} {up[0]}L{across[-1]} {up[-1]}" stroke-width="{width:.3g}" '
        f'stroke="{colour[0] if colour else "#246"}" stroke-linecap="{cap}" opacity=".8"/>'
    )


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x}" y="{y}">{escape("".join(filter(str.isprintable, text[:60])))}</text>'
