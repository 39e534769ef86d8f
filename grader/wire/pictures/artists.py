"""Reads a Matplotlib figure into the model of `model.py`. This runs in the sandbox.

An *artist* is Matplotlib's word for anything drawn. Only the artists are read, so it makes no
difference whether pyplot, pandas or seaborn made them. An artist of an unknown kind is listed as
`unread`, and is never passed over.

This module reads the frame: which plots there are, and their texts and scales. `layers.py` reads
what is drawn inside a plot, and `legend.py` finds the legend's name for each mark.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from grader.wire.pictures.axis import Axis
from grader.wire.pictures.layers import LayerReader
from grader.wire.pictures.legend import Legend
from grader.wire.pictures.model import Figure, Plot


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
    with_insets = [inner for axes in figure.axes for inner in (axes, *axes.child_axes)]
    shown = [axes for axes in with_insets if axes.get_visible() and not hasattr(axes, "_colorbar")]
    plots = [_read_plot(axes) for axes in sorted(shown, key=_place_in_figure)] or [Plot()]
    outside_any_axes = [*figure.artists, *figure.lines, *figure.patches, *figure.images]
    plots[0].unread.extend(type(artist).__name__ for artist in outside_any_axes)
    if len(plots) == 1:  # the figure's heading then counts as the plot's title
        return Figure("", [replace(plots[0], title=plots[0].title or heading)])
    return Figure(heading, plots)


def _place_in_figure(axes: Any) -> tuple[float, ...]:
    """Sorts the cells of a grid by row and column, and then any other axes from the top left."""
    if hasattr(axes, "get_subplotspec") and axes.get_subplotspec():
        cell = axes.get_subplotspec().get_topmost_subplotspec()
        return cell.rowspan.start, cell.colspan.start
    box = axes.get_position(original=True)
    return math.inf, -box.y1, box.x0


def _read_plot(axes: Any) -> Plot:
    """All that one pair of axes shows."""
    x_axis, y_axis, legend = Axis(axes.xaxis), Axis(axes.yaxis), Legend(axes)
    reader = LayerReader(axes, x_axis, y_axis, legend)
    layers = reader.read()
    # A pie's labels are texts on the axes too, but they are compared as the slices' names.
    slice_labels = {label for layer in layers if layer.kind == "pie" for label in layer.x}
    texts = [text.get_text().strip() for text in axes.texts if text.get_visible()]
    titles = [axes.get_title(side) for side in ("center", "left", "right")]
    axis_of_boxes = y_axis if any(layer.kind == "boxh" for layer in layers) else x_axis
    return Plot(
        title=next(filter(None, titles), ""),
        xlabel=_axis_label(axes, axes.xaxis, axes.get_xlabel(), axes.figure._supxlabel),
        ylabel=_axis_label(axes, axes.yaxis, axes.get_ylabel(), axes.figure._supylabel),
        xscale="polar" if axes.name == "polar" else axes.get_xscale(),
        yscale=axes.get_yscale(),
        legend=[entry.name for entry in legend.entries],
        layers=layers,
        texts=[text for text in texts if text and text not in slice_labels],
        ticks=[list(x_axis.names.values()), list(y_axis.names.values())],
        inverted=[bool(axes.xaxis_inverted()), bool(axes.yaxis_inverted())],
        places={
            name: place
            for axis in (y_axis, x_axis)
            for place, name in axis.names.items()
            if isinstance(name, str)
        },
        periods=x_axis.periods,
        has_overlap=reader.has_overlap,
        # `worker/pictures/watching.py` sets the attributes `has_box_labels` and `is_asked`.
        has_box_labels=getattr(axes, "has_box_labels", False) or axis_of_boxes.has_labels,
        unasked=[name for name, asked in getattr(axes, "is_asked", {}).items() if not asked],
        is_twin=len(axes._twinned_axes.get_siblings(axes)) > 1,
        unread=reader.unread,
    )


def _axis_label(axes: Any, axis: Any, text: str, figure_label: Any) -> str:
    """An axis's label if it can be seen, or else the label that the whole figure has."""
    if text and axes.axison and axis.get_visible() and axis.label.get_visible():
        return str(text)
    return str(figure_label.get_text()) if figure_label else ""
