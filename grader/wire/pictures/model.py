"""What a reader sees in a picture: marks in data coordinates, and texts.

`plt.plot([1, 2], [3, 4])` gives a `Figure` with one `Plot`, which has one `Layer` of the kind
"line". A turtle's drawing gives the same records. Staff's conditions read these records, and
`runtime/compare/pictures/` compares them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

SERIES_KINDS = ("line", "scatter", "bar", "barh", "pie", "area", "image")
"""The kinds of layer that conditions see as `series`."""
OTHER_KINDS = ("path", "outline", "box", "boxh", "outlier", "level", "upright")
"""A path is compared as a line, and an outline as an area. A level or an upright spans the plot."""


class Reading(float):
    """A number that was read from a picture. `==` forgives noise in its last digits."""

    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float) and math.isclose(self, other, abs_tol=1e-12)

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True)
class Layer:
    """Marks of one kind, such as a line or a set of bars.

    A coordinate is a number, a date or a category's name. For bars and boxes, whichever way they
    lie, `x` is the place. A bar's `y` is its length, and a box's `y` lists its five numbers.
    """

    kind: str
    label: str
    x: list[Any]
    y: list[Any]
    # Where each bar starts.
    base: list[float] = field(default_factory=list, compare=False)
    # Where each bar or error bar itself stands, if it was moved to its group's place.
    middles: list[Any] = field(default_factory=list, compare=False, repr=False)
    # The colour and symbol, and the legend's name for them: once for all marks, or once for each.
    looks: list[str] = field(default_factory=lambda: [""], compare=False)
    names: list[str] = field(default_factory=lambda: [""], compare=False)
    has_markers: bool = field(default=False, compare=False)
    # An image whose first row is at the bottom.
    is_flipped: bool = field(default=False, compare=False)
    # Part of a mark that another layer describes, such as a box's whisker. It is not compared.
    is_part: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Plot:
    """One pair of axes, or a turtle's window."""

    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    xscale: str = "linear"  # "turtle" for a turtle's window
    yscale: str = "linear"
    legend: list[str] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    texts: list[str] = field(default_factory=list, compare=False)
    # For the x axis and the y axis: the names of the ticks by rising position, and whether the axis
    # runs backwards.
    ticks: list[list[Any]] = field(default_factory=lambda: [[], []], compare=False)
    inverted: list[bool] = field(default_factory=lambda: [False, False], compare=False)
    # The position on its axis of each name that is a text.
    places: dict[str, float] = field(default_factory=dict, compare=False)
    # Maps the last day of each period that pandas shows, such as a month, to the first day.
    periods: dict[Any, Any] = field(default_factory=dict, compare=False)
    # Whether some bars stand in front of others.
    has_overlap: bool = field(default=False, compare=False)
    # Whether the code labelled the boxes of a box plot, which the library otherwise numbers.
    has_box_labels: bool = field(default=False, compare=False)
    # Which of "title", "xlabel", "ylabel" and "legend" pandas or seaborn added by itself.
    unasked: list[str] = field(default_factory=list, compare=False)
    # Whether the plot shares its frame with another, as after `twinx`. None if that isn't known.
    is_twin: bool | None = field(default=None, compare=False)
    # Matplotlib's names for whatever is drawn that this model can't describe.
    unread: list[str] = field(default_factory=list, compare=False)

    @property
    def series(self) -> list[Layer]:
        """The lines, sets of points, sets of bars and so on, as the calls drew them."""
        return [layer for layer in self.layers if layer.kind in SERIES_KINDS]

    @property
    def bars(self) -> dict[Any, Any]:
        """The length of the bar at each name or place, in the order of the axis.

        A stack or a group of bars has the sorted list of its lengths. Which call drew a bar makes
        no difference, and nor does a bar that can't be seen.
        """
        found: dict[Any, list[tuple[float, float]]] = {}
        for layer in self.layers:
            for x, base, length in zip(layer.x, layer.base, layer.y, strict=False):
                # A key is found by its hash, so the noise in its last digits must go.
                own = found.setdefault(float(f"{x:.12g}") if isinstance(x, float) else x, [])
                if abs(length) > 0 and not (self.has_overlap and (base, length) in own):
                    own.append((base, length))
        lengths = {x: sorted(n for _, n in found[x]) or [0] for x in sorted(found, key=self._rank)}
        return {x: each if each[1:] else each[0] for x, each in lengths.items()}

    @property
    def points(self) -> list[tuple[Any, Any]]:
        """Each distinct (x, y) of the lines and scatter plots, from left to right and upwards."""
        layers = [layer for layer in self.layers if layer.kind in ("line", "scatter")]
        points = {point for layer in layers for point in zip(layer.x, layer.y, strict=True)}
        seen = [p for p in points if not any(isinstance(n, float) and math.isnan(n) for n in p)]
        return sorted(seen, key=lambda point: (self._rank(point[0]), self._rank(point[1], 1)))

    def _rank(self, reading: Any, axis: int = 0) -> tuple[Any, ...]:
        """Sorts readings by their ticks if these name the places, and otherwise by value."""
        is_named = isinstance(reading, str) or self.kind in ("bar", "barh")
        ticks = self.ticks[axis or self.kind == "barh"] if is_named else []
        return ticks.index(reading) if reading in ticks else -1, str(type(reading)), reading

    @property
    def kind(self) -> str:
        """The kind of the plot's series. Several kinds are joined, as in "line+scatter"."""
        return "+".join(sorted({series.kind for series in self.series}))


@dataclass(frozen=True)
class Figure:
    """All the plots of a figure. It also has the attributes of the first."""

    heading: str  # over several plots
    plots: list[Plot]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "plots":
            raise AttributeError(name)
        return getattr(self.plots[0] if self.plots else Plot(), name)

    def __repr__(self) -> str:
        return f"<a figure: {', '.join(plot.kind or 'empty' for plot in self.plots)}>"
