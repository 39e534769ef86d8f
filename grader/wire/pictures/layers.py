"""Turns the artists inside one pair of Matplotlib axes into the layers of `model.py`.

Most artists give one layer each. A set of bars, a pie and a box are *compounds*: many artists that
together give one layer. Artists are told apart by their classes' names, so that this module can be
imported without Matplotlib.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from grader.wire.pictures import bars, shapes
from grader.wire.pictures.axis import BESIDE_A_TICK, ON_A_TICK, Axis, class_names
from grader.wire.pictures.bars import Bar
from grader.wire.pictures.legend import NOTHING, Legend, label_of, looks_of
from grader.wire.pictures.model import Layer
from grader.wire.pictures.shapes import Points

_GAP = [math.nan, math.nan]  # a point at which a line is interrupted
# A box is an outline, two whiskers and a median, and may have two caps.
_FEWEST_IN_A_BOX, _MOST_IN_A_BOX = 4, 6


class _Compound(NamedTuple):
    """A layer, and the artists that make it up."""

    layer: Layer
    artists: list[Any]


class _BarSet(NamedTuple):
    """The bars that one call drew. Their artists are a rectangle for each, or one outline."""

    bars: list[Bar]
    artists: list[Any]
    label: str


class LayerReader:
    """Reads one pair of axes. `read` also fills in `unread` and `has_overlap`."""

    def __init__(self, axes: Any, x_axis: Axis, y_axis: Axis, legend: Legend) -> None:
        self._axes, self._x_axis, self._y_axis, self._legend = axes, x_axis, y_axis, legend
        self._artists = _visible_artists(axes)
        self.unread: list[str] = []  # the classes of the artists that no layer describes
        self.has_overlap = False  # whether some bars stand in front of others
        self._has_lying_bars = any(
            getattr(each, "orientation", "") == "horizontal" for each in axes.containers
        )
        self._group_places: dict[float, float] = {}  # by the middle of each bar in a group
        error_bars = [each for each in axes.containers if "ErrorbarContainer" in class_names(each)]
        # A container of error bars holds the data's line and the caps, and has the line's label.
        self._error_bar_labels = {each.lines[0]: label_of(each) for each in error_bars}
        self._error_bar_caps = {cap for each in error_bars for cap in each.lines[1]}

    def read(self) -> list[Layer]:
        """The layers in the order of drawing. A compound comes at its first artist."""
        if self._axes.name not in ("rectilinear", "polar"):  # such as a 3D plot or a map
            self.unread.append(type(self._axes).__name__)
            return []
        compounds = [*self._bars(), *self._pie(), *self._boxes()]
        by_first_artist = {each.artists[0]: each.layer for each in compounds}
        parts = self._error_bar_caps.union(*(each.artists for each in compounds))
        layers = []
        for artist in self._artists:
            if artist in by_first_artist:
                layers.append(by_first_artist[artist])
            if artist not in parts:
                layers += self._single(artist)
            elif "Line2D" in class_names(artist):  # conditions still see a whisker as a line
                layers.append(replace(next(self._line(artist)), is_part=True))
        return [layer for layer in layers if layer.y]

    def _single(self, artist: Any) -> Iterator[Layer]:
        """The layers of an artist that is not part of a compound."""
        classes = class_names(artist)
        if "Line2D" in classes and not classes & {"AxLine", "_AxLine"}:
            yield from self._line(artist)
        elif "AxLine" in classes and (layer := self._level_or_upright(artist)):
            yield layer
        elif "PathCollection" in classes:
            # A masked point has None for a coordinate.
            points = [_GAP if None in point else point for point in artist.get_offsets().tolist()]
            yield self._scatter(artist, points)
        elif classes & {"AxesImage", "QuadMesh", "PolyQuadMesh"}:
            yield self._image(artist)
        elif "LineCollection" in classes:
            points = [
                point for path in artist.get_paths() for point in (*path.vertices.tolist(), _GAP)
            ]
            yield self._joined("path", artist, points)
        elif _is_filled_area(artist):
            for number, path in enumerate(artist.get_paths()):
                # Conditions see an area in several pieces as one series.
                yield self._joined("outline" if number else "area", artist, _corners(path))
        elif classes & {"Polygon", "StepPatch", "Rectangle"}:
            points = _points(artist)
            # seaborn adds rectangles of no size, only to put them in the legend.
            if any(point != points[0] for point in points):
                yield self._joined("outline" if "Rectangle" in classes else "area", artist, points)
        else:
            self.unread.append(type(artist).__name__)

    def _image(self, artist: Any) -> Layer:
        """The layer of an image or a heat map."""
        bottom, top = artist.get_extent()[2:] if "AxesImage" in class_names(artist) else (0, 1)
        starts_at_bottom = getattr(artist, "origin", "lower") == "lower"
        rows_follow_y = (bottom < top) == starts_at_bottom  # later rows have a greater y
        is_flipped = bool(rows_follow_y != self._axes.yaxis_inverted())
        rows = artist.get_array().tolist()
        return Layer("image", label_of(artist), [], rows, is_flipped=is_flipped)

    def _line(self, line: Any) -> Iterator[Layer]:
        """The layers of a `Line2D`, which may also be only markers.

        Steps, and lines such as `axhline` draws, give two layers. The first has the line's data,
        for conditions. The second has the line as it is seen, and is compared.
        """
        points = shapes.without_caps(_points(line))
        has_markers = line.get_marker() not in NOTHING
        has_line = line.get_linestyle() not in NOTHING and line.get_linewidth() > 0
        if has_markers and (not has_line or len(points) == 1):
            yield self._scatter(line, points)
            return
        transform = line.get_transform()
        is_plain = transform is self._axes.transData and line.get_drawstyle() == "default"
        data = self._joined("line", line, points)
        yield replace(data, has_markers=has_markers, is_part=not (is_plain and has_line))
        if is_plain or not has_line:
            return
        seen = line.get_path().vertices.tolist()
        if transform is self._axes.get_yaxis_transform("grid"):
            yield self._joined("level", line, seen)
        elif transform is self._axes.get_xaxis_transform("grid"):
            yield self._joined("upright", line, seen)
        else:
            yield self._joined("path", line, seen)

    def _level_or_upright(self, line: Any) -> Layer | None:
        """The layer of an `axline` that looks like an `axhline` or an `axvline`."""
        (x, y), other = line.get_xy1(), line.get_xy2()
        if line.get_slope() == 0 or (other is not None and other[1] == y):
            return self._joined("level", line, [[0.0, float(y)], [1.0, float(y)]])
        if line.get_slope() == math.inf or (other is not None and other[0] == x):
            return self._joined("upright", line, [[float(x), 0.0], [float(x), 1.0]])
        return None

    def _scatter(self, artist: Any, points: Points) -> Layer:
        """The layer of separate points. A point that is infinite or NaN is not drawn."""
        drawn = [n for n, point in enumerate(points) if all(map(math.isfinite, point))]
        looks = looks_of(artist)
        if len(looks) > 1:  # Matplotlib repeats the colours if there are more points
            looks = [looks[n % len(looks)] for n in drawn]
        x = self._x_axis.read([points[n][0] for n in drawn], ON_A_TICK)
        y = self._y_axis.read([points[n][1] for n in drawn], 0)
        return self._legend.with_names(Layer("scatter", self._label(artist), x, y, looks=looks))

    def _joined(self, kind: str, artist: Any, points: Points) -> Layer:
        """The layer of points that a line joins, or that are the corners of an area."""
        x, y = [point[0] for point in points], [point[1] for point in points]
        # Other coordinates are shares of the frame, as the x of a level and the y of an upright.
        is_in_data = artist.get_transform().contains_branch(self._axes.transData)
        middles: list[Any] = []
        if is_in_data and self._group_places and _stays_put(y if self._has_lying_bars else x):
            # An error bar goes with its bar to the group's place.
            along, axis = (y, self._y_axis) if self._has_lying_bars else (x, self._x_axis)
            middles = axis.read(along.copy(), BESIDE_A_TICK)
            along[:] = [self._group_places.get(round(place, 9), place) for place in along]
        if is_in_data or kind == "upright":
            # Upright strokes, such as error bars, may stand beside their tick as their bars do.
            x = self._x_axis.read(x, BESIDE_A_TICK if _stays_put(x) else ON_A_TICK)
        if is_in_data or kind == "level":
            # Ticks that were named along y, such as "30%", don't change what was plotted.
            # The error bars of horizontal bars do take their bars' names.
            y = self._y_axis.read(y, BESIDE_A_TICK if self._has_lying_bars else 0)
        layer = Layer(kind, self._label(artist), x, y, middles=middles, looks=looks_of(artist)[:1])
        return self._legend.with_names(layer)

    def _label(self, artist: Any) -> str:
        return self._error_bar_labels.get(artist) or label_of(artist)

    def _bars(self) -> Iterator[_Compound]:
        """Each set of bars, the upright sets first."""
        unused = set(self._artists)
        for kind, axis in (("bar", self._x_axis), ("barh", self._y_axis)):
            sets = list(self._bar_sets(kind, unused))
            self.has_overlap |= bars.has_overlap([bar for each in sets for bar in each.bars])
            legend_size = len(self._legend.entries)
            groups = bars.group_places([each.bars for each in sets], axis.names, legend_size)
            self._group_places |= {round(bar.middle, 9): place for bar, place in groups.items()}
            for each in sets:
                middles = axis.read([bar.middle for bar in each.bars], BESIDE_A_TICK)
                places = [groups.get(bar, bar.middle) for bar in each.bars]
                layer = Layer(
                    kind,
                    each.label or label_of(each.artists[0]),  # `hist` labels its first bar
                    axis.read(places, BESIDE_A_TICK),
                    [bar.length for bar in each.bars],
                    base=[bar.base for bar in each.bars],
                    middles=middles if groups else [],
                    looks=[looks_of(artist)[0] for artist in each.artists],
                )
                yield _Compound(self._legend.with_names(layer), each.artists)

    def _bar_sets(self, kind: str, unused: set[Any]) -> Iterator[_BarSet]:
        """The sets of bars of this kind among the `unused` artists.

        A histogram's outline is taken out of `unused`, since a staircase could be read both ways.
        """
        for container in self._axes.containers:
            patches = [patch for patch in getattr(container, "patches", ()) if patch in unused]
            if patches and (container.orientation == "horizontal") == (kind == "barh"):
                own = [_bar(patch, kind) for patch in patches]
                yield _BarSet(own, patches, label_of(container))
        for artist in self._artists:
            if artist in unused and (own := shapes.histogram(_outline(artist, kind))):
                unused.remove(artist)
                yield _BarSet(own, [artist], "")

    def _pie(self) -> Iterator[_Compound]:
        """The pie, if there is one. A slice is named by its label, or else by the legend."""
        wedges = [artist for artist in self._artists if "Wedge" in class_names(artist)]
        if not wedges:
            return
        labels = [label_of(wedge) for wedge in wedges]
        shares = [round(float(wedge.theta2 - wedge.theta1) / 360, 6) for wedge in wedges]
        looks = [looks_of(wedge)[0] for wedge in wedges]
        layer = self._legend.with_names(Layer("pie", "", labels, shares, looks=looks))
        names = [label or name for label, name in zip(labels, layer.names, strict=True)]
        # A circle on top of a pie is the hole of a doughnut.
        decoration = [each for each in self._artists if class_names(each) & {"Shadow", "Circle"}]
        yield _Compound(replace(layer, names=names), wedges + decoration)

    def _boxes(self) -> Iterator[_Compound]:
        """Each box of a box plot, and each box's outliers."""
        artists = [each for each in self._artists if class_names(each) & {"Line2D", "PathPatch"}]
        if len(artists) < _FEWEST_IN_A_BOX:
            return
        upright = [_points(artist) for artist in artists]
        for kind, axis, paths in (
            ("box", self._x_axis, upright),
            ("boxh", self._y_axis, [_swapped(path) for path in upright]),
        ):
            boxes = {
                start: box
                for start in range(len(paths))
                if (box := shapes.box(paths[start : start + _MOST_IN_A_BOX]))
            }
            for start, (middle, numbers, path_count) in boxes.items():
                # Each library has its own idea of where a lone box goes.
                place = axis.read([middle], BESIDE_A_TICK) if len(boxes) > 1 else [1.0]
                end = start + path_count
                yield _Compound(Layer(kind, "", place, [numbers]), artists[start:end])
                # The next two artists may be the markers of the box's mean and of its outliers.
                for artist, path in zip(artists[end : end + 2], paths[end:], strict=False):
                    if not all(math.isclose(x, middle, abs_tol=1e-9) for x, _ in path):
                        break
                    values = [y for _, y in path]
                    yield _Compound(Layer("outlier", "", place * len(values), values), [artist])


def _visible_artists(axes: Any) -> list[Any]:
    """What the code drew and a reader can see, in the order of drawing. Texts are left out."""
    drawn = {
        *axes.lines,
        *axes.patches,
        *axes.collections,
        *axes.images,
        *axes.tables,
        *axes.artists,
    }
    return [
        artist
        for artist in axes.get_children()
        if artist in drawn
        and artist.get_visible()
        and "Legend" not in class_names(artist)
        and str(artist.get_alpha()) not in ("0", "0.0")  # as a text, since it may be an array
    ]


def _stays_put(coordinates: list[float]) -> bool:
    """Whether a line keeps this coordinate, except across its gaps."""
    return not any(abs(after - before) > 0 for before, after in pairwise(coordinates))


def _is_filled_area(artist: Any) -> bool:
    """Whether these are plain polygons, and neither arrows nor cells whose colours show values."""
    classes = class_names(artist)
    is_arrows = bool(classes & {"Quiver", "Barbs"})
    return "PolyCollection" in classes and not is_arrows and artist.get_array() is None


def _bar(patch: Any, kind: str) -> Bar:
    """The bar that a rectangle stands for, turned upright."""
    x, y = map(float, patch.get_xy())
    width, height = float(patch.get_width()), float(patch.get_height())
    if kind == "barh":
        x, y, width, height = y, x, height, width
    return Bar(x + width / 2, abs(width), y, height, looks_of(patch)[0])


def _points(artist: Any) -> Points:
    """The points of a line, or the corners of a patch."""
    if "Line2D" in class_names(artist):
        return list(artist.get_xydata().tolist())
    return _corners(artist.get_patch_transform().transform_path(artist.get_path()))


def _outline(artist: Any, kind: str) -> Points:
    """The corners of what may be a histogram in one piece, turned upright. Otherwise empty."""
    classes, turned_upright = class_names(artist), list if kind == "bar" else _swapped
    if classes & {"Polygon", "StepPatch"}:
        return turned_upright(_points(artist))
    # seaborn draws an ordinary area or line, but pins the axis of the counts to (0, infinity).
    if math.inf not in (artist.sticky_edges.y if kind == "bar" else artist.sticky_edges.x):
        return []
    if "Line2D" in classes:  # this has only the bars' tops, so add a first corner on the base
        points = turned_upright(artist.get_path().vertices.tolist())
        return [[points[0][0], 0.0], *points] if points else []
    paths = artist.get_paths() if "PolyCollection" in classes else []
    return turned_upright(_corners(paths[0])) if len(paths) == 1 else []


def _corners(path: Any) -> Points:
    """A path's corners. A closed path ends with a dummy corner, which the first replaces."""
    points: Points = path.vertices.tolist()
    is_closed = points and path.codes is not None and path.codes[-1] == path.CLOSEPOLY
    return [*points[:-1], points[0]] if is_closed else points


def _swapped(points: Points) -> Points:
    return [point[::-1] for point in points]
