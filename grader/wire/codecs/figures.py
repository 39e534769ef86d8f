"""Reduces a Matplotlib figure to the data that it shows, so that figures can be compared.

The encoder and the decoder find this file through `CODECS`. In the sandbox, `_write` extracts
titles, labels and points. In the grader, `_read` validates that data and builds a `Figure` of
`Plot`s of `Series`, without Matplotlib. `plt.plot([1, 2], [3, 4])` gives one series of the kind
"line", with x = [1, 2] and y = [3, 4].

Drawings that look alike give the same data, whether pyplot or pandas made them. An *artist* is
Matplotlib's word for anything drawn, and a *tick* is a labelled position on an axis.
"""

from __future__ import annotations

import bisect
import contextlib
import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from grader.wire.codecs.base import Codec, Reader, Writer, require

_ONLY_IF_GIVEN = {"only_if_given": True}
"""Marks a field that is compared only where the reference has filled it in."""
# How near to a tick a point must be to take the tick's label. Bars may be further off, since
# grouped bars stand on both sides of their tick.
_ON_A_TICK = 1e-9
# Half the usual distance between ticks.
_BESIDE_A_TICK = 0.5
# Matplotlib's spellings of "draw no line".
_NO_STYLE = ("None", "none", "", " ")


@dataclass(frozen=True)
class Series:
    """One line, set of points or set of bars."""

    kind: str  # "line", "scatter", "bar", "barh", "pie", "area" or "image"
    label: str = field(metadata=_ONLY_IF_GIVEN)
    x: list[Any]
    y: list[Any]


@dataclass(frozen=True)
class Plot:
    """One pair of axes."""

    title: str = field(metadata=_ONLY_IF_GIVEN)
    xlabel: str = field(metadata=_ONLY_IF_GIVEN)
    ylabel: str = field(metadata=_ONLY_IF_GIVEN)
    xscale: str
    yscale: str
    legend: list[str] = field(metadata=_ONLY_IF_GIVEN)
    series: list[Series]

    @property
    def kind(self) -> str:
        """The kind of the plot's series. Several kinds are joined, as in "line+scatter"."""
        return "+".join(sorted({series.kind for series in self.series}))


@dataclass(frozen=True)
class Figure:
    """All the plots of a figure. It also has the attributes of the first."""

    heading: str = field(metadata=_ONLY_IF_GIVEN)  # over several plots
    plots: list[Plot]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "plots":
            raise AttributeError(name)
        return getattr(self.plots[0] if self.plots else _BLANK, name)


_BLANK = Plot("", "", "", "linear", "linear", [], [])


def whole_figure(part: Any) -> Any:
    """The figure that axes, or a figure within a figure, belong to."""
    while part.figure is not part:
        part = part.figure
    return part


def _write(value: Any, writer: Writer, depth: int) -> Any:
    figure = whole_figure(value)
    # `get_suptitle` reads the same attribute, but Matplotlib has that method only from 3.8 on.
    heading = figure._suptitle.get_text() if figure._suptitle else ""
    shown = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    plots = [_plot(axes) for axes in shown if axes.get_visible()]
    # With a single plot, the figure's heading counts as the plot's title (the plot's item 0).
    if len(plots) == 1:
        plots[0][0], heading = plots[0][0] or heading, ""
    return {"figure": writer.tree([heading, plots], depth + 1)}


def _plot(axes: Any) -> list[Any]:
    """Returns the fields of a `Plot` for one pair of axes. A series without y values is dropped."""
    titles = [axes.get_title(place) for place in ("center", "left", "right")]
    legends = [axes.get_legend(), *axes.figure.legends]
    return [
        next(filter(None, titles), ""),
        axes.get_xlabel(),
        axes.get_ylabel(),
        axes.get_xscale(),
        axes.get_yscale(),
        [text.get_text() for legend in legends if legend for text in legend.get_texts()],
        [series for series in _all_series(axes) if series[3]],
    ]


def _all_series(axes: Any) -> Iterator[list[Any]]:
    """Yields `[kind, label, x, y]` for each series, in the order of drawing."""
    patches = import_module("matplotlib.patches")
    groups = [group for group in axes.containers if hasattr(group, "patches")]
    # Each bar or pie wedge is a separate artist. A whole group is reported at its first artist.
    bars_from = {id(group.patches[0]): group for group in groups if group.patches}
    wedges = [patch for patch in axes.patches if isinstance(patch, patches.Wedge)]
    for artist in axes.get_children():
        kinds = {base.__name__ for base in type(artist).__mro__}
        if not artist.get_visible():
            continue
        if id(artist) in bars_from:
            yield _bars(axes, bars_from[id(artist)])
        elif wedges and artist is wedges[0]:
            shares = [round(float(wedge.theta2 - wedge.theta1) / 360, 6) for wedge in wedges]
            yield ["pie", "", [wedge.get_label() for wedge in wedges], shares]
        elif "Line2D" in kinds:
            has_line = artist.get_linestyle() not in _NO_STYLE and artist.get_linewidth() > 0
            yield _points(axes, "line" if has_line else "scatter", artist, artist.get_xydata())
        elif "PathCollection" in kinds:
            yield _points(axes, "scatter", artist, artist.get_offsets())
        elif kinds & {"AxesImage", "QuadMesh"}:
            yield ["image", _label(artist), [], artist.get_array().tolist()]
        elif kinds & {"Polygon", "StepPatch"}:
            yield _points(axes, "area", artist, artist.get_path().vertices)
        elif "PolyCollection" in kinds and artist.get_paths():
            yield _points(axes, "area", artist, artist.get_paths()[0].vertices)


def _points(axes: Any, kind: str, artist: Any, points: Any) -> list[Any]:
    pairs = [pair for pair in points.tolist() if None not in pair]  # less the masked ones
    x, y = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if kind == "line" and artist.get_transform() != axes.transData:  # as from `axhline`
        return [kind, _label(artist), x, y]
    # Ticks that were named along y, such as "30%", don't change what was plotted.
    return [kind, _label(artist), _as_read(axes.xaxis, x, _ON_A_TICK), _as_read(axes.yaxis, y, 0)]


def _bars(axes: Any, bars: Any) -> list[Any]:
    """Returns a series of bars. Even for horizontal bars, x is the position and y the length."""
    if bars.orientation == "horizontal":
        kind, axis = "barh", axes.yaxis
        sizes = [(bar.get_y() + bar.get_height() / 2, bar.get_width()) for bar in bars]
    else:
        kind, axis = "bar", axes.xaxis
        sizes = [(bar.get_x() + bar.get_width() / 2, bar.get_height()) for bar in bars]
    places = _as_read(axis, [float(middle) for middle, _ in sizes], _BESIDE_A_TICK)
    label = _label(bars) or _label(bars[0])  # `hist` labels its first bar
    return [kind, label, places, [float(length) for _, length in sizes]]


def _label(artist: Any) -> str:
    """Returns an artist's label, or "" for an automatic label such as "_child0"."""
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") or label == "None" else label


def _as_read(axis: Any, places: list[Any], reach: float) -> list[Any]:
    """Converts coordinates to what a reader sees on the axis: dates, ticks' labels or numbers.

    Labels are used only if every coordinate is within the distance `reach` of a labelled tick.
    """
    if not places or not all(type(place) is float and abs(place) < 1e18 for place in places):
        return places
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    kinds = {base.__name__ for each in (locator, formatter) for base in type(each).__mro__}
    if "TimeSeries_DateLocator" in kinds:  # pandas counts periods
        period = import_module("pandas").Period
        periods = [period(ordinal=round(place), freq=locator.freq) for place in places]
        return [each.to_timestamp().to_pydatetime() for each in periods]
    if "DateLocator" in kinds:
        dates = import_module("matplotlib.dates").num2date(places)
        return [date.replace(tzinfo=None) for date in dates]
    if "StrCategoryLocator" in kinds:
        reach = max(reach, _ON_A_TICK)
    # Only categories, and ticks that the code labelled by hand, have labels worth using.
    elif not (reach and "FixedLocator" in kinds and kinds & {"FuncFormatter", "FixedFormatter"}):
        return places
    ticks = [float(tick) for tick in axis.get_majorticklocs()]
    names = dict(zip(ticks, map(str, formatter.format_ticks(ticks)), strict=True))
    ticks.sort()
    found = []
    for place in places:
        tick = bisect.bisect_left(ticks, place - reach)
        near = [each for each in ticks[tick : tick + 2] if abs(each - place) < reach]
        if not near or not names[near[0]]:
            return places
        found.append(_meaning(names[near[0]]))
    return found


def _meaning(name: str) -> Any:
    """Turns a tick's label into a number or a date if it is either, and otherwise keeps the text.

    pandas draws a bar at 0 and labels it "2020", while pyplot draws it at 2020. Both must agree.
    """
    with contextlib.suppress(ValueError):
        return float(name) if name[-1:].isdigit() else name
    with contextlib.suppress(ValueError):
        return datetime.datetime.fromisoformat(name) if name.endswith(" 00:00:00") else name
    return name


def _read(body: Any, reader: Reader, depth: int) -> Figure:
    heading, parts = reader.value(body, depth + 1)
    plots, texts = [], [heading]
    for title, xlabel, ylabel, xscale, yscale, legend, drawn in parts:
        series = [Series(*each) for each in drawn]
        require(type(legend) is list and all(type(s.x) is type(s.y) is list for s in series))
        texts += [title, xlabel, ylabel, xscale, yscale, *legend]
        texts += [text for each in series for text in (each.kind, each.label)]
        plots.append(Plot(title, xlabel, ylabel, xscale, yscale, legend, series))
    require(all(type(text) is str for text in texts))
    return Figure(heading, plots)


CODECS = (Codec("figure", ("matplotlib.FigureBase", "matplotlib.Axes"), _write, _read),)
