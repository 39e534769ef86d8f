"""Breaks a plot's layers into single marks, so that it doesn't matter which call drew which."""

from __future__ import annotations

import contextlib
import datetime
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from grader.wire.pictures.model import Layer, Plot

_SAME_AS = {"path": "line", "outline": "area", "scatter": "point", "pie": "slice"}


class Mark(NamedTuple):
    """A point, a bar, a box, a slice, or one straight stroke of a line or of an area's edge."""

    kind: str
    # The readings on each axis. A bar has its base and its end in `y`, whichever way it lies.
    x: tuple[Any, ...]
    y: tuple[Any, ...]
    look: str = ""
    name: str = ""  # in the legend
    layer: int = 0

    def __str__(self) -> str:
        """The mark in a reader's words, such as "bar for 'b'"."""
        places = [f"({said(x)}, {said(y)})" for x, y in zip(self.x, self.y, strict=False)]
        match self.kind:
            case "line" | "area":
                what = "line" if self.kind == "line" else "edge of a filled area"
                return f"{what} from {places[0]} to {places[1]}"
            case "level" | "upright":
                return (
                    f"line across the plot at {'x' if self.x else 'y'} = {said(*self.x, *self.y)}"
                )
            case "slice":
                return f"slice for {said(self.name)}" if self.name else f"slice of {self.size}"
            case "point" | "outlier":
                return f"{self.kind} at {places[0]}"
        noun = {"barh": "horizontal bar", "boxh": "horizontal box"}.get(self.kind, self.kind)
        return f"{noun} {'for' if isinstance(self.x[0], str) else 'at'} {said(self.x[0])}"

    @property
    def size(self) -> str:
        """How large a bar, a box or a slice is."""
        if self.kind == "slice":
            return f"{self.y[0] * 100:.6g}%"
        if self.kind.startswith("box"):
            return "at {}, {}, {}, {} and {}".format(*map(said, self.y))
        low, high = self.y
        if low and high:
            return f"from {said(low)} to {said(high)}"
        return f"{said(low or high)} {'high' if self.kind == 'bar' else 'long'}"


def said(reading: Any) -> str:
    """A reading as a report words it."""
    if isinstance(reading, datetime.datetime):
        return str(reading).removesuffix(" 00:00:00")
    return f"{round(reading, 12) + 0:.8g}" if isinstance(reading, float) else repr(reading)[:80]


def marks_of(plot: Plot) -> list[Mark]:
    """The marks that can be seen. A line's own markers have the kind "marker"."""
    return [
        mark
        for number, layer in enumerate(plot.layers)
        if not layer.is_part and layer.kind != "image"
        for mark in _marks(layer, number)
        if all(not isinstance(n, float) or math.isfinite(n) for n in mark.x + mark.y)
    ]


def grids_of(plot: Plot) -> list[list[list[Any]]]:
    """The cells of each heat map or image, in rows from the top."""
    return [
        [row if isinstance(row, list) else [row] for row in layer.y][
            :: -1 if layer.is_flipped else 1
        ]
        for layer in plot.layers
        if layer.kind == "image"
    ]


def without_names(plot: Plot, expected: Plot) -> Plot:
    """The plot, with the names on its axes turned into dates or numbers where they stand for those.

    A name such as "2024-01-31" is a date. Any other name, such as "May" at 5, is only a further
    text if the expected plot has no names.
    """
    has_names = any(isinstance(name, str) for names in expected.ticks for name in names)
    meanings: dict[Any, Any] = {} if has_names else dict(plot.places)
    for name in plot.ticks[0] + plot.ticks[1]:
        with contextlib.suppress(TypeError, ValueError):
            meanings[name] = datetime.datetime.fromisoformat(name)

    layers = [_renamed(layer, meanings, "xy") for layer in plot.layers]
    ticks = [[meanings.get(name, name) for name in names] for names in plot.ticks]
    return replace(plot, layers=layers, ticks=ticks)


def _renamed(layer: Layer, meanings: dict[Any, Any], axes: str) -> Layer:
    """The layer with other readings along these axes. A box's numbers and an image's rows stay."""
    readings: dict[str, Any] = {
        axis: [
            meanings.get(n, n) if isinstance(n, str | float) else n for n in getattr(layer, axis)
        ]
        for axis in axes
    }
    return replace(layer, **readings)


def numbered_like(plot: Plot, expected: Plot) -> Plot:
    """The plot with its boxes numbered as the expected ones are, if those have no labels.

    pyplot numbers such boxes from 1, and seaborn from 0. But seaborn's 0, 1, 2 may also be the
    data's own categories, so other numbers that the code chose as labels stay as they are.
    """
    own, numbers = _box_places(plot), _box_places(expected)
    are_other_numbers = plot.has_box_labels and not any(isinstance(x, str) for x in own)
    counts = [list(range(n, n + len(own))) for n in ([1] if are_other_numbers else [0, 1])]
    # pandas labels unnamed columns from 0, so such labels need not have been chosen either.
    if not numbers or numbers not in counts or (expected.has_box_labels and numbers[0] != 0):
        return plot
    places = dict(zip(own, numbers, strict=True))
    # A box that lies on its side has its place in `x` too, but the other marks beside it don't.
    along = "y" if any(layer.kind == "boxh" for layer in plot.layers) else "x"
    layers = [
        _renamed(layer, places, "x" if layer.kind in ("boxh", "outlier") else along)
        for layer in plot.layers
    ]
    return replace(plot, layers=layers, ticks=expected.ticks)


def _box_places(plot: Plot) -> list[Any]:
    """The name or the number of each box, in the order of the axis."""
    ticks = {
        layer.x[0]: plot.ticks[layer.kind == "boxh"]
        for layer in plot.layers
        if layer.kind.startswith("box") and layer.x
    }
    return sorted(ticks, key=lambda x: ticks[x].index(x) if x in ticks[x] else -1)


def is_stacked(plot: Plot) -> bool:
    """Whether some bars start above 0, and none hides another."""
    return not plot.has_overlap and any(any(layer.base) for layer in plot.layers)


def in_terms_of(plot: Plot, other: Plot) -> list[Mark]:
    """The plot's marks, described as the other plot describes the same thing.

    pandas draws a line over names at 0, 1, 2 and labels only some of those places, so the names are
    taken from the other plot. A short bar in front of a tall bar looks like a stack, which is how
    seaborn's users stack bars. And a long, flat line counts as a line across the plot.
    """
    marks, (own, names) = marks_of(plot), (plot.ticks[0], other.ticks[0])
    if own and own != names and own == [name for name in names if name in own]:
        named = dict(enumerate(names))
        marks = [mark._replace(x=tuple(named.get(x, x) for x in mark.x)) for mark in marks]
    if plot.has_overlap and is_stacked(other):
        hidden_up_to: dict[Any, float] = {}
        for number, mark in reversed(list(enumerate(marks))):
            if mark.kind.startswith("bar"):
                low, high = mark.y
                if low < (start := hidden_up_to.get(mark.x, low)) < high:
                    marks[number] = mark._replace(y=(start, high))
                hidden_up_to[mark.x] = max(start, high)
    kinds = [{layer.kind for layer in each.layers} for each in (other, plot)]
    for kind, along, across in (("level", "x", "y"), ("upright", "y", "x")):
        if kind not in kinds[0] - kinds[1]:
            continue
        numbers = [n for mark in marks for n in getattr(mark, along) if isinstance(n, float)]
        least, lines = _span(numbers) / 2, groupby(marks, lambda mark: (mark.layer, mark.kind))
        marks = []
        for line in (list(group) for _, group in lines):
            heights = {getattr(mark, across) for mark in line}
            ends = [n for mark in line for n in getattr(mark, along)]
            is_long = not all(isinstance(end, float) for end in ends) or _span(ends) >= least
            if line[0].kind == "line" and is_long and all(a == b for a, b in heights):
                flats: list[Any] = [
                    {along: (), across: pair[:1]} for pair in sorted(heights, key=str)
                ]
                marks += [line[0]._replace(kind=kind, **flat) for flat in flats]
            else:
                marks += line
    return marks


def _span(numbers: list[float]) -> float:
    return max(numbers, default=0) - min(numbers, default=0)


def _marks(layer: Layer, number: int) -> Iterator[Mark]:
    kind = _SAME_AS.get(layer.kind, layer.kind)
    points = list(zip(layer.x, layer.y, strict=True))

    def mark(kind: str, x: tuple[Any, ...], y: tuple[Any, ...], n: int = 0) -> Mark:
        look, name = layer.looks[n % len(layer.looks)], layer.names[n % len(layer.names)]
        return Mark(kind, x, y, look, name, number)

    if kind in ("line", "area"):
        yield from (mark(kind, (a[0], b[0]), (a[1], b[1])) for a, b in pairwise(points) if a != b)
        yield from (mark("marker", (x,), (y,)) for x, y in points if layer.has_markers)
    elif kind in ("level", "upright"):
        yield from (
            mark(kind, *(((), (y,)) if kind == "level" else ((x,), ()))) for x, y in points[:1]
        )
    else:
        for n, (x, y) in enumerate(points):
            if layer.base and y:
                yield mark(kind, (x,), tuple(sorted((layer.base[n], layer.base[n] + y))), n)
            elif kind == "slice" and y:
                yield mark(kind, (), (y,), n)
            elif not layer.base and kind != "slice":
                yield mark(kind, (x,), tuple(y) if isinstance(y, list) else (y,), n)
