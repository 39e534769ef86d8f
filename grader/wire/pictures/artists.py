"""Reads a Matplotlib figure into the model of `model.py`. This runs in the sandbox.

An *artist* is Matplotlib's word for anything drawn. Only the artists are read, so it makes no
difference whether pyplot, pandas or seaborn made them. An artist of an unknown kind is listed as
`unread`, and is never passed over.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import cycle, pairwise
from typing import Any

from grader.wire.pictures import shapes
from grader.wire.pictures.axis import BESIDE_A_TICK, ON_A_TICK, Axis, class_names
from grader.wire.pictures.model import SERIES_KINDS, Figure, Layer, Plot
from grader.wire.pictures.shapes import Bar, Points

# Matplotlib's spellings of "no line" and "no marker".
_NOTHING = ("None", "none", "", " ")
_GAP = [math.nan, math.nan]


def whole_figure(part: Any) -> Any:
    """The figure that axes, or a figure within a figure, belong to."""
    while part.figure is not part:
        part = part.figure
    return part


def read_figure(part: Any) -> Figure:
    """What the whole figure shows. Its plots are in reading order."""
    figure = whole_figure(part)
    # `get_suptitle` reads the same attribute, but Matplotlib has that method only from 3.8 on.
    heading = figure._suptitle.get_text() if figure._suptitle else ""
    everything = [inner for axes in figure.axes for inner in (axes, *axes.child_axes)]
    shown = [axes for axes in everything if axes.get_visible() and not hasattr(axes, "_colorbar")]
    plots = [_Reader(axes).plot() for axes in sorted(shown, key=_place_in_figure)] or [Plot()]
    loose = [*figure.artists, *figure.lines, *figure.patches, *figure.images]
    plots[0].unread.extend(type(artist).__name__ for artist in loose)
    if len(plots) == 1:  # the figure's heading then counts as the plot's title
        plots, heading = [replace(plots[0], title=plots[0].title or heading)], ""
    return Figure(heading, plots)


def _place_in_figure(axes: Any) -> tuple[float, ...]:
    """Sorts the cells of a grid by row and column, and then any other axes from the top left."""
    cell = axes.get_subplotspec() if hasattr(axes, "get_subplotspec") else None
    cell, box = cell and cell.get_topmost_subplotspec(), axes.get_position(original=True)
    return (cell.rowspan.start, cell.colspan.start) if cell else (math.inf, -box.y1, box.x0)


class _Reader:
    """Reads one pair of axes."""

    def __init__(self, axes: Any) -> None:
        self._axes = axes
        self._x, self._y = Axis(axes.xaxis), Axis(axes.yaxis)
        drawn = {
            *axes.lines,
            *axes.patches,
            *axes.collections,
            *axes.images,
            *axes.tables,
            *axes.artists,
        }
        children = [child for child in axes.get_children() if child.get_visible()]
        legends = [
            each
            for each in (*children, *axes.figure.legends)
            if "Legend" in class_names(each) and each.get_visible()
        ]
        self._artists = [
            child
            for child in children
            if child in drawn
            and child not in legends
            and str(child.get_alpha()) not in ("0", "0.0")
        ]
        self._legend = [
            (text.get_text(), _looks(handle)[0])
            for legend in legends
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=False)
        ]
        self._labelled_lines = {
            (_label(line), _colour(_looks(line)[0]))
            for line in axes.lines
            if self._legend and len(line.get_xdata())
        }
        self._turns: dict[str, Iterator[str]] = {}
        self._unread = [type(axes).__name__] if axes.name not in ("rectilinear", "polar") else []
        self._has_overlap = False
        self._error_bars = [
            each for each in axes.containers if "ErrorbarContainer" in class_names(each)
        ]
        # The label of a line with error bars is kept by their container.
        self._labels = {each.lines[0]: _label(each) for each in self._error_bars}

    def plot(self) -> Plot:
        """All that the axes show."""
        axes = self._axes
        layers = [] if self._unread else [layer for layer in self._layers() if layer.y]
        slices = {name for layer in layers if layer.kind == "pie" for name in layer.x}
        texts = [text.get_text().strip() for text in axes.texts if text.get_visible()]
        return Plot(
            title=next(filter(None, map(axes.get_title, ("center", "left", "right"))), ""),
            xlabel=_axis_label(axes, axes.xaxis, axes.get_xlabel(), axes.figure._supxlabel),
            ylabel=_axis_label(axes, axes.yaxis, axes.get_ylabel(), axes.figure._supylabel),
            xscale="polar" if axes.name == "polar" else axes.get_xscale(),
            yscale=axes.get_yscale(),
            legend=[name for name, _ in self._legend],
            layers=layers,
            texts=[text for text in texts if text and text not in slices],
            ticks=[list(self._x.names.values()), list(self._y.names.values())],
            inverted=[bool(axes.xaxis_inverted()), bool(axes.yaxis_inverted())],
            places={
                name: place
                for axis in (self._y, self._x)
                for place, name in axis.names.items()
                if isinstance(name, str)
            },
            periods=self._x.periods,
            has_overlap=self._has_overlap,
            has_box_labels=getattr(axes, "has_box_labels", False)
            or (self._y if "boxh" in {layer.kind for layer in layers} else self._x).has_labels,
            unasked=[name for name, asked in getattr(axes, "is_asked", {}).items() if not asked],
            is_twin=len(axes._twinned_axes.get_siblings(axes)) > 1,
            unread=self._unread,
        )

    def _layers(self) -> Iterator[Layer]:
        """Yields the layers in the order of drawing."""
        # A set of bars, a pie or a box is many artists. Its layer comes at the first of them.
        found = [*self._bars(), *self._pie(), *self._boxes()]
        wholes = {artists[0]: layer for layer, artists in found}
        parts = {artist for _, artists in found for artist in artists}
        parts.update(cap for each in self._error_bars for cap in each.lines[1])
        for artist in self._artists:
            if artist in wholes:
                yield wholes[artist]
            if artist not in parts:
                yield from self._single(artist)
            elif "Line2D" in class_names(artist):
                yield replace(next(self._line(artist)), is_part=True)

    def _single(self, artist: Any) -> Iterator[Layer]:
        """The layers of an artist that stands for itself."""
        kinds = class_names(artist)
        if "Line2D" in kinds and not kinds & {"AxLine", "_AxLine"}:
            yield from self._line(artist)
        elif "AxLine" in kinds and (layer := self._level_or_upright(artist)):
            yield layer
        elif "PathCollection" in kinds:
            points = [_GAP if None in point else point for point in artist.get_offsets().tolist()]
            yield self._layer("scatter", artist, points)
        elif kinds & {"AxesImage", "QuadMesh", "PolyQuadMesh"}:
            bottom, top = artist.get_extent()[2:] if "AxesImage" in kinds else (0, 1)
            rises = (bottom < top) == (getattr(artist, "origin", "lower") == "lower")
            is_flipped = bool(rises != self._axes.yaxis_inverted())
            yield Layer(
                "image", _label(artist), [], artist.get_array().tolist(), is_flipped=is_flipped
            )
        elif "LineCollection" in kinds:
            points = [
                point for path in artist.get_paths() for point in (*path.vertices.tolist(), _GAP)
            ]
            yield self._layer("path", artist, points)
        elif (
            "PolyCollection" in kinds
            and not kinds & {"Quiver", "Barbs"}
            and artist.get_array() is None
        ):
            for number, path in enumerate(artist.get_paths()):
                yield self._layer("outline" if number else "area", artist, _corners(path))
        elif kinds & {"Polygon", "StepPatch", "Rectangle"}:
            # seaborn adds rectangles of no size, only to put them in the legend.
            if len(set(map(tuple, _points(artist)))) > 1:
                yield self._layer(
                    "outline" if "Rectangle" in kinds else "area", artist, _points(artist)
                )
        else:
            self._unread.append(type(artist).__name__)

    def _line(self, line: Any) -> Iterator[Layer]:
        points = shapes.without_caps(_points(line))
        has_markers = line.get_marker() not in _NOTHING
        has_line = line.get_linestyle() not in _NOTHING and line.get_linewidth() > 0
        if has_markers and (not has_line or len(points) == 1):
            yield self._layer("scatter", line, points)
            return
        layer = replace(self._layer("line", line, points), has_markers=has_markers)
        transform, axes = line.get_transform(), self._axes
        is_plain = transform is axes.transData and line.get_drawstyle() == "default"
        yield replace(layer, is_part=not (is_plain and has_line))
        if has_line and not is_plain:  # steps, or a line such as `axhline` draws
            kinds = {
                id(axes.get_yaxis_transform("grid")): "level",
                id(axes.get_xaxis_transform("grid")): "upright",
            }
            yield self._layer(
                kinds.get(id(transform), "path"), line, line.get_path().vertices.tolist()
            )

    def _level_or_upright(self, line: Any) -> Layer | None:
        """The layer of an `axline` that looks like an `axhline` or an `axvline`."""
        (x, y), other = line.get_xy1(), line.get_xy2()
        if line.get_slope() == 0 or (other is not None and other[1] == y):
            return self._layer("level", line, [[0.0, float(y)], [1.0, float(y)]])
        if line.get_slope() == math.inf or (other is not None and other[0] == x):
            return self._layer("upright", line, [[float(x), 0.0], [float(x), 1.0]])
        return None

    def _layer(self, kind: str, artist: Any, points: Points) -> Layer:
        looks = _looks(artist)[: None if kind == "scatter" else 1]
        if kind == "scatter":
            kept = [n for n, point in enumerate(points) if all(map(math.isfinite, point))]
            looks = [looks[n % len(looks)] for n in kept] if looks[1:] else looks
            points = [points[n] for n in kept]
        x, y = [point[0] for point in points], [point[1] for point in points]
        # Upright strokes, such as error bars, may stand beside their tick as their bars do.
        moves = (b - a for a, b in pairwise(x))
        is_upright = kind != "scatter" and not any(abs(move) > 0 for move in moves)
        in_data = kind == "scatter" or artist.get_transform().contains_branch(self._axes.transData)
        if in_data or kind == "upright":
            x = self._x.read(x, BESIDE_A_TICK if is_upright else ON_A_TICK)
        if in_data or kind == "level":
            # Ticks that were named along y, such as "30%", don't change what was plotted.
            # The error bars of horizontal bars do take their bars' names.
            sets = (getattr(each, "orientation", "") for each in self._axes.containers)
            y = self._y.read(y, BESIDE_A_TICK if kind != "scatter" and "horizontal" in sets else 0)
        return self._named(
            Layer(kind, self._labels.get(artist) or _label(artist), x, y, looks=looks)
        )

    def _named(self, layer: Layer) -> Layer:
        """Adds the legend's name for each mark."""
        if len(set(layer.looks)) == 1:
            return replace(layer, names=[self._name(layer, layer.looks[0], layer.label)])
        return replace(layer, names=[self._name(layer, look, "") for look in layer.looks])

    def _name(self, layer: Layer, look: str, label: str) -> str:
        """The legend's entry that a reader would take to stand for marks with this look."""
        alike = [entry for entry in self._legend if _colour(entry[1]) == _colour(look)]
        if label in dict(alike or self._legend):
            return label
        # An entry that labels another line says nothing of this layer, even in the same colour.
        alike = [entry for entry in alike if entry[1] == look] or alike
        names = [name for name, _ in alike if (name, _colour(look)) not in self._labelled_lines]
        if not names or layer.kind not in SERIES_KINDS:
            return ""
        # Matplotlib's colours repeat after ten, so entries that look alike are taken in turn.
        return next(self._turns.setdefault(look, cycle(names)))

    def _bars(self) -> Iterator[tuple[Layer, list[Any]]]:
        """Each set of bars with its artists, which may be one outline around all the bars."""
        shown = set(self._artists)
        for kind, axis in (("bar", self._x), ("barh", self._y)):
            found: list[tuple[list[Bar], list[Any], str]] = []
            for group in self._axes.containers:
                patches = [patch for patch in getattr(group, "patches", ()) if patch in shown]
                if patches and (group.orientation == "horizontal") == (kind == "barh"):
                    found.append(([_bar(patch, kind) for patch in patches], patches, _label(group)))
            for artist in self._artists:
                if artist in shown and (bars := shapes.histogram(_outline(artist, kind))):
                    found.append((bars, [artist], ""))
                    shown.remove(artist)  # a staircase could be read both ways
            sets = [bars for bars, _, _ in found]
            self._has_overlap |= shapes.has_overlap([bar for bars in sets for bar in bars])
            for bars, (_, artists, label) in zip(
                shapes.centred(sets, axis.names), found, strict=True
            ):
                layer = Layer(
                    kind,
                    label or _label(artists[0]),  # `hist` labels its first bar
                    axis.read([bar.middle for bar in bars], BESIDE_A_TICK),
                    [bar.length for bar in bars],
                    base=[bar.base for bar in bars],
                    looks=[_looks(artist)[0] for artist in artists],
                )
                yield self._named(layer), artists

    def _pie(self) -> Iterator[tuple[Layer, list[Any]]]:
        wedges = [artist for artist in self._artists if "Wedge" in class_names(artist)]
        # A circle on top of a pie is the hole of a doughnut.
        trim = [artist for artist in self._artists if class_names(artist) & {"Shadow", "Circle"}]
        if wedges:
            shares = [round(float(wedge.theta2 - wedge.theta1) / 360, 6) for wedge in wedges]
            looks = [_looks(wedge)[0] for wedge in wedges]
            layer = self._named(Layer("pie", "", list(map(_label, wedges)), shares, looks=looks))
            names = [label or name for label, name in zip(layer.x, layer.names, strict=True)]
            yield replace(layer, names=names), wedges + trim

    def _boxes(self) -> Iterator[tuple[Layer, list[Any]]]:
        """Each box of a box plot, and each box's outliers."""
        artists = [each for each in self._artists if class_names(each) & {"Line2D", "PathPatch"}]
        paths = list(map(_points, artists)) if len(artists) > 3 else []  # a box takes four
        for kind, axis in (("box", self._x), ("boxh", self._y)):
            turned = paths if kind == "box" else list(map(_swapped, paths))
            boxes = {n: box for n in range(len(paths)) if (box := shapes.box(turned[n : n + 6]))}
            for start, (middle, numbers, count) in boxes.items():
                # Each library has its own idea of where a lone box goes.
                place = axis.read([middle], BESIDE_A_TICK) if len(boxes) > 1 else [1.0]
                yield Layer(kind, "", place, [numbers]), artists[start : start + count]
                for n in range(start + count, min(start + count + 2, len(paths))):
                    if not all(math.isclose(x, middle, abs_tol=1e-9) for x, _ in turned[n]):
                        break
                    values = [y for _, y in turned[n]]
                    yield Layer("outlier", "", place * len(values), values), [artists[n]]


def _axis_label(axes: Any, axis: Any, text: str, shared: Any) -> str:
    """An axis's label if it can be seen, or else the label that the whole figure has."""
    is_seen = axes.axison and axis.get_visible() and axis.label.get_visible()
    return str((is_seen and text) or (shared.get_text() if shared else ""))


def _label(artist: Any) -> str:
    """An artist's label, or "" for an automatic label such as "_child0"."""
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") or label == "None" else label


def _looks(artist: Any) -> list[str]:
    """An artist's colour and pattern, such as "#1f77b4 --". Each point may have its own."""
    colors, kinds = import_module("matplotlib.colors"), class_names(artist)
    if "Line2D" in kinds:
        has_line = artist.get_linestyle() not in _NOTHING
        face = artist.get_markerfacecolor()
        colour = artist.get_color() if has_line or str(face) in _NOTHING else face
        return [
            f"{colors.to_hex(colour)} {artist.get_linestyle() if has_line else _symbol(artist)}"
        ]
    if "Collection" in kinds:
        artist.update_scalarmappable()
        found = artist.get_facecolor() if len(artist.get_facecolor()) else artist.get_edgecolor()
        symbol = _symbol(artist)
        return [f"{colors.to_hex(colour)} {symbol}" for colour in found] or [""]
    if "Patch" in kinds:
        colour = artist.get_facecolor() if artist.get_fill() else artist.get_edgecolor()
        return [f"{colors.to_hex(colour)} {artist.get_hatch() or ''}"]
    return [""]


def _colour(look: str) -> str:
    return look.partition(" ")[0]


def _symbol(artist: Any) -> str:
    """Tells markers apart by their first corners, which `plot` and `scatter` have in common."""
    if "Line2D" in class_names(artist):
        style = import_module("matplotlib.markers").MarkerStyle(artist.get_marker())
        paths = [style.get_path().transformed(style.get_transform())]
    else:
        paths = artist.get_paths() if "PathCollection" in class_names(artist) else []
    return "".join(f"{number:.1f}" for path in paths[:1] for number in path.vertices[:2].flat)


def _bar(patch: Any, kind: str) -> Bar:
    box = [[*map(float, patch.get_xy())], [float(patch.get_width()), float(patch.get_height())]]
    (x, y), (width, height) = box if kind == "bar" else _swapped(box)
    return Bar(x + width / 2, abs(width), y, height, _looks(patch)[0])


def _points(artist: Any) -> Points:
    """The points of a line, or the corners of a patch."""
    if "Line2D" in class_names(artist):
        return list(artist.get_xydata().tolist())
    return _corners(artist.get_patch_transform().transform_path(artist.get_path()))


def _outline(artist: Any, kind: str) -> Points:
    """The corners of what may be a histogram in one piece, turned upright. Otherwise empty."""
    kinds, turn = class_names(artist), list if kind == "bar" else _swapped
    if kinds & {"Polygon", "StepPatch"}:
        return turn(_points(artist))
    # seaborn draws an ordinary area or line, but pins the axis of the counts to (0, infinity).
    if math.inf not in (artist.sticky_edges.y if kind == "bar" else artist.sticky_edges.x):
        return []
    if "Line2D" in kinds:
        points = turn(artist.get_path().vertices.tolist())
        return [[x, 0.0] for x, _ in points[:1]] + points
    paths = artist.get_paths() if "PolyCollection" in kinds else []
    return turn(_corners(paths[0])) if len(paths) == 1 else []


def _corners(path: Any) -> Points:
    points: Points = path.vertices.tolist()
    is_closed = points and path.codes is not None and path.codes[-1] == path.CLOSEPOLY
    return [*points[:-1], points[0]] if is_closed else points


def _swapped(points: Points) -> Points:
    return [point[::-1] for point in points]
