"""Finds what a reader would see to be wrong in a figure, and says it in a sentence.

`figure_difference` gives, for example, "The bar for 'b' is 4 high, and should be 3 high." The marks
must be the same on both sides. A text counts only where the reference has one.
"""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.runtime.compare.pictures.geometry import Scale, Strokes
from grader.runtime.compare.pictures.marks import (
    Mark,
    grids_of,
    in_terms_of,
    is_stacked,
    numbered_like,
    said,
    without_names,
)
from grader.runtime.compare.tolerance import Tolerance
from grader.wire.pictures.model import Figure, Plot

_TEXTS = {"title": "title", "xlabel": "label of the x axis", "ylabel": "label of the y axis"}
_LYING = ("barh", "boxh")
_SIZED = ("bar", "barh", "box", "boxh", "slice")
# What a reader calls the marks of each kind that makes up a chart.
_CHARTS = {
    "line": "a line",
    "point": "points",
    "bar": "bars",
    "barh": "horizontal bars",
    "box": "boxes",
    "boxh": "horizontal boxes",
    "slice": "a pie",
    "area": "a filled area",
    "image": "a heat map or an image",
}
_MOST_GROUPS = 10  # beyond that, Matplotlib's colours repeat


def figure_difference(
    expected: Figure, got: Figure, tolerance: Tolerance, *, in_any_order: bool = False
) -> str:
    """The most basic difference between the figures, or "" if they show the same.

    With `in_any_order`, the order of the categories along an axis doesn't count.
    """
    wanted, found = (list(filter(_shows, each.plots)) for each in (expected, got))
    if not wanted:  # empty axes, which may still have labels
        wanted, found = expected.plots[:1], found or got.plots[:1] or [Plot()]
    if len(wanted) != len(found):
        count = f"The number of plots is {len(found)}, and should be {len(wanted)}."
        return count if found else "Nothing is drawn."
    for number, (right, own) in enumerate(zip(wanted, found, strict=True), 1):
        if wanted[1:] and {right.is_twin, own.is_twin} == {True, False}:
            place = "share its frame with another plot" if right.is_twin else "have its own frame"
            return f"Plot {number} should {place}."
        if text := _plot_difference(right, own, tolerance, in_any_order):
            return f"Plot {number}: {text}" if wanted[1:] else text
    return next(_wrong_text("heading", expected.heading, got.heading), "")


def _plot_difference(expected: Plot, got: Plot, tolerance: Tolerance, in_any_order: bool) -> str:
    """The most basic difference between two plots, or "" if they show the same.

    Colours can make plain bars look like groups. So bars are also right if each bar stands exactly
    where the expected bar does.
    """

    def difference(right: Plot, own: Plot) -> str:
        return next(_Comparison(right, own, tolerance).differences(in_any_order), "")

    text = difference(expected, got)
    if text and any(layer.middles for layer in expected.layers + got.layers):
        return text if difference(_ungrouped(expected), _ungrouped(got)) else ""
    return text


def _ungrouped(plot: Plot) -> Plot:
    """The plot with its bars and error bars back where they were drawn."""
    has_lying_bars = any(layer.kind == "barh" for layer in plot.layers)
    layers = [
        # Horizontal bars have their places in `x`, but their error bars have them in `y`.
        replace(layer, y=layer.middles or layer.y)
        if has_lying_bars and not layer.base
        else replace(layer, x=layer.middles or layer.x)
        for layer in plot.layers
    ]
    return replace(plot, layers=layers)


def _shows(plot: Plot) -> bool:
    layers = [layer for layer in plot.layers if layer.kind != "line" or len(layer.y) > 1]
    return bool(layers or plot.unread or plot.texts)


def _without_unasked_texts(plot: Plot) -> Plot:
    """The plot without the texts that pandas or seaborn added by itself.

    A legend of several names stays, since a reader needs it to tell the series apart.
    """
    blank: dict[str, Any] = {key: "" for key in _TEXTS if key in plot.unasked}
    if "legend" in plot.unasked and len(plot.legend) == 1:
        blank |= {"legend": [], "layers": [replace(each, names=[""]) for each in plot.layers]}
    return replace(plot, **blank)


def _wrong_text(what: str, expected: str, got: str) -> Iterator[str]:
    if expected.strip() and expected.split() != got.split():
        yield f"The {what} is {said(got) if got else 'missing'}, and should be {said(expected)}."


class _Comparison:
    """Compares two plots. Its methods yield sentences, of which only the first is used."""

    def __init__(self, expected: Plot, got: Plot, tolerance: Tolerance) -> None:
        got = without_names(numbered_like(got, expected), expected)
        expected = _without_unasked_texts(without_names(expected, expected))
        self._expected, self._got, self._tolerance = expected, got, tolerance
        self._wanted, self._found = in_terms_of(expected, got), in_terms_of(got, expected)
        readings: tuple[list[Any], list[Any]] = [], []
        for mark in self._wanted:
            readings[mark.kind in _LYING].extend(mark.x)
            readings[mark.kind not in _LYING].extend((0.0, 1.0) if mark.kind == "slice" else mark.y)
        self._scales = [
            Scale(own, kind, tolerance, expected.periods | got.periods)
            for own, kind in zip(readings, (expected.xscale, expected.yscale), strict=True)
        ]

    def differences(self, in_any_order: bool) -> Iterator[str]:
        """Yields the differences, the most basic first."""
        expected, got = self._expected, self._got
        yield from _wrong_text("scale of the x axis", expected.xscale, got.xscale)
        yield from _wrong_text("scale of the y axis", expected.yscale, got.yscale)
        if extra := set(got.unread).difference(expected.unread):
            yield f"The plot has a kind of drawing that it should not have: {min(extra)[:80]}."
        pairs: list[tuple[Mark, Mark]] = []
        wanted, found = (
            ["image"] * len(grids_of(plot)) + [m.kind for m in marks if m.kind != "marker"]
            for plot, marks in ((expected, self._wanted), (got, self._found))
        )
        instead = [words for kind, words in _CHARTS.items() if kind in found and kind not in wanted]
        for kind in dict.fromkeys(wanted + found):
            for text in self._of_kind(kind, pairs):
                if instead and kind in _CHARTS and kind not in found:
                    yield f"The plot has {' and '.join(instead)}, and should have {_CHARTS[kind]}."
                yield text
        if got.has_overlap and not (expected.has_overlap or is_stacked(expected)):
            yield "Some bars hide others. They should stand side by side."
        # A heat map's cells are compared by position, so its names must stay in their order.
        if not in_any_order or grids_of(expected):
            yield from self._order()
        for key, what in _TEXTS.items():
            yield from _wrong_text(what, getattr(expected, key), getattr(got, key))
        if sorted(expected.legend) != sorted(got.legend):
            yield from _wrong_text("legend", ", ".join(expected.legend), ", ".join(got.legend))
        for text in Counter(expected.texts) - Counter(got.texts):
            yield f"The text {said(text)} is missing."
        for right, own in pairs:
            yield from self._wrong_name(right, [own])
        for kind in ("point", "bar", "barh"):
            yield from self._groups([pair for pair in pairs if pair[0].kind == kind])

    def _of_kind(self, kind: str, pairs: list[tuple[Mark, Mark]]) -> Iterator[str]:
        """The differences among the marks of one kind."""
        if kind == "image":
            return self._cells()
        return self._strokes(kind) if kind in ("line", "area") else self._single_marks(kind, pairs)

    def _place(self, mark: Mark) -> tuple[float, ...]:
        """The mark's readings in units of the tolerance. A stroke gives (x1, y1, x2, y2)."""
        x, y = self._scales[::-1] if mark.kind in _LYING else self._scales
        if len(mark.x) == 2:
            return x(mark.x[0]), y(mark.y[0]), x(mark.x[1]), y(mark.y[1])
        return (*map(x, mark.x), *map(y, mark.y))

    def _strokes(self, kind: str) -> Iterator[str]:
        """Each side's strokes must cover the other's, however they are cut into pieces."""
        for own, other in ((self._wanted, self._found), (self._found, self._wanted)):
            theirs = [mark for mark in other if mark.kind == kind]
            strokes = Strokes(list(map(self._place, theirs)))
            # A line along the edge of a filled area is only that area's border.
            edges = Strokes([self._place(m) for m in own if m.kind == "area" and kind == "line"])
            has_colours = len({mark.look for mark in own if mark.kind == kind}) > 1
            looks: dict[int, set[str]] = {}
            for mark in (mark for mark in own if mark.kind == kind):
                place = self._place(mark)
                covering = [theirs[n] for n in strokes.covering(place)]
                if not covering and not edges.covering(place):
                    verdict = "is missing" if own is self._wanted else "should not be there"
                    yield f"The {mark} {verdict}."
                elif covering and own is self._wanted:
                    yield from self._wrong_name(mark, covering)
                    seen = {each.look for each in covering}
                    looks[mark.layer] = looks.get(mark.layer, seen) & seen
                    is_one_line = self._expected.layers[mark.layer].kind == "line"
                    if has_colours and is_one_line and not looks[mark.layer]:
                        yield f"The {mark} should have the colour of the line that it continues."

    def _single_marks(self, kind: str, pairs: list[tuple[Mark, Mark]]) -> Iterator[str]:
        """Pairs off the marks of one kind, and adds the pairs to `pairs`."""
        kinds = (kind, "marker") if kind == "point" else (kind,)
        wanted = [mark for mark in self._wanted if mark.kind == kind]
        found = [mark for mark in self._found if mark.kind in kinds]
        ordered = sorted(
            (sum(place := self._place(mark)), place, mark.name, n) for n, mark in enumerate(found)
        )
        # Marks in one place can't be told apart, so pair them off by name and by colour.
        unused, missing = set(range(len(found))), []
        partners: dict[str, str] = {}
        near: dict[tuple[float, ...], list[int]] = {}
        places = list(map(self._place, wanted))
        for place in set(places):
            span = (
                bisect.bisect(ordered, (sum(place) + sign * (len(place) + 1),)) for sign in (-1, 1)
            )
            near[place] = [
                n
                for _, other, _, n in ordered[slice(*span)]
                if all(abs(a - b) <= 1 for a, b in zip(place, other, strict=True))
            ]
        todo = zip(wanted, places, strict=True)
        for mark, place in sorted(
            dict.fromkeys(todo) if kind == "point" else todo, key=lambda entry: len(near[entry[1]])
        ):
            # Points in one place look like one point, so a point may serve twice.
            free = [n for n in near[place] if n in unused or kind == "point"]
            if not free:
                missing.append(mark)
                continue
            best = max(
                free,
                key=lambda n: (
                    bool(mark.name) and found[n].name == mark.name,
                    partners.get(mark.look) == found[n].look,
                    found[n].look not in partners.values(),
                ),
            )
            partners.setdefault(mark.look, found[best].look)
            unused.difference_update(free if kind == "point" else [best])
            pairs.append((mark, found[best]))
        extra = [found[n] for n in sorted(unused) if found[n].kind == kind]
        if kind == "point" and extra and self._expected.xscale != "turtle":
            # Markers on a line's corners are only a matter of style.
            lines = [self._place(mark) for mark in self._wanted if mark.kind == "line"]
            corners = {(round(line[n]), round(line[n + 1])) for line in lines for n in (0, 2)}
            extra = [m for m in extra if tuple(map(round, self._place(m))) not in corners]
        for mark in missing[:1]:
            twins = [other for other in extra if kind in _SIZED and str(other) == str(mark)]
            twins.sort(key=lambda other: other.name != mark.name)
            series = f" in {said(mark.name)}" if mark.name and kind != "slice" else ""
            verdict = f"{twins[0].size}, and should be {mark.size}" if twins else "missing"
            yield f"The {mark}{series} is {verdict}."
        for mark in extra[:1]:
            yield f"The {mark} should not be there."

    def _wrong_name(self, mark: Mark, partners: list[Mark]) -> Iterator[str]:
        if mark.name and all(other.name != mark.name for other in partners):
            name = f"is named {said(partners[0].name)}" if partners[0].name else "has no name"
            yield f"The {mark._replace(name='')} {name}, and should be named {said(mark.name)}."

    def _groups(self, pairs: list[tuple[Mark, Mark]]) -> Iterator[str]:
        """Where the reference's colours sort marks into groups, the student's must do the same.

        A single colour forms no groups, and nor do colours that are mostly used only once, or the
        many shades of a colour scale.
        """
        looks = {right.look for right, _ in pairs}
        groups = {(right.look, right.name) for right, _ in pairs}
        if len(looks) < 2 or len(looks) > len(pairs) * 0.75 or len(groups) > _MOST_GROUPS:
            return
        for side, verdict in ((0, "the same colour"), (1, "different colours")):
            firsts: dict[str, tuple[Mark, Mark]] = {}
            for pair in pairs:
                first = firsts.setdefault(pair[side].look, pair)
                if first[1 - side].look != pair[1 - side].look:
                    yield f"The {first[0]} and the {pair[0]} should have {verdict}."

    def _cells(self) -> Iterator[str]:
        """Compares heat maps and images cell by cell, from the top left."""
        wanted, found = grids_of(self._expected), grids_of(self._got)
        if len(wanted) != len(found):
            yield f"The number of heat maps or images is {len(found)}, and should be {len(wanted)}."
        least = Tolerance(max(self._tolerance.relative, 1e-6), max(self._tolerance.absolute, 1e-12))
        for right, own in zip(wanted, found, strict=False):
            if list(map(len, right)) != list(map(len, own)):
                sizes = (f"{len(rows)} by {len(rows[0]) if rows else 0}" for rows in (own, right))
                yield "The grid of cells is {}, and should be {}.".format(*sizes)
            for row, cells in enumerate(zip(right, own, strict=True), 1):
                for column, (a, b) in enumerate(zip(*cells, strict=True), 1):
                    if a != b and not _is_close(a, b, least):
                        cell = f"The cell in row {row}, column {column}"
                        yield f"{cell} is {said(b)}, and should be {said(a)}."

    def _order(self) -> Iterator[str]:
        """Compares the order of the names along each axis."""
        for axis, letter in enumerate("xy"):
            wanted, found = self._expected.ticks[axis], self._got.ticks[axis]
            if not (grids_of(self._expected) and any(isinstance(name, str) for name in wanted)):
                used = {
                    n for m in self._wanted for n in (m.y if axis != (m.kind in _LYING) else m.x)
                }
                wanted, found = (
                    [name for name in each if name in used] for each in (wanted, found)
                )
                # An axis without names has its numbers or dates in rising order.
                wanted, found = (
                    wanted or sorted(found, key=self._scales[axis]),
                    found or sorted(wanted, key=self._scales[axis]),
                )
                wanted, found = [n for n in wanted if n in found], [n for n in found if n in wanted]
            is_turned = self._expected.inverted[axis] != self._got.inverted[axis]
            if wanted != found and not (is_turned and wanted == found[::-1]):
                own, right = (", ".join(map(said, names[:20])) for names in (found, wanted))
                yield f"The {letter} axis reads {own or 'no names'}, and should read {right}."


def _is_close(a: Any, b: Any, tolerance: Tolerance) -> bool:
    """Whether two cells agree. A cell is a number, a colour's channels, or None for a gap."""
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return all(_is_close(*pair, tolerance) for pair in zip(a, b, strict=True))
    is_number = all(isinstance(n, int | float) and abs(n) < 1e300 for n in (a, b))
    return tolerance.test()(a, b) if is_number else a == b
