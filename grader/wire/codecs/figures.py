"""Sends a picture as the model of `wire/pictures/model.py`, so that the grader needs no Matplotlib.

The body is the figure's heading and its plots. A plot or a layer is a dict of its fields.
"""

from __future__ import annotations

import datetime
from dataclasses import replace
from typing import Any

from grader.wire.codecs.base import Codec, Reader, Writer, require
from grader.wire.pictures.model import OTHER_KINDS, SERIES_KINDS, Figure, Layer, Plot, Reading


def write_figure(value: Any, writer: Writer, depth: int) -> Any:
    """The tree of a `Figure`, or of Matplotlib's figure or axes."""
    from grader.wire.pictures.artists import read_figure

    figure = value if isinstance(value, Figure) else read_figure(value)
    plots = [vars(plot) | {"layers": list(map(vars, plot.layers))} for plot in figure.plots]
    return {"figure": writer.tree([figure.heading, plots], depth + 1)}


def _read(body: Any, reader: Reader, depth: int) -> Figure:
    heading, parts = reader.value(body, depth + 1)
    plots = [Plot(**part | {"layers": list(map(_layer, part["layers"]))}) for part in parts]
    for plot in plots:
        texts = [heading, plot.title, plot.xlabel, plot.ylabel, plot.xscale, plot.yscale]
        require(_all_of(texts + plot.legend + plot.texts + plot.unread + plot.unasked, str))
        require(len(plot.ticks) == len(plot.inverted) == 2 and _all_of(plot.inverted, bool))
        require(all(_all_of(ticks, float, str, datetime.datetime) for ticks in plot.ticks))
        require(_all_of([*plot.periods, *plot.periods.values()], datetime.datetime))
        require(_all_of([*plot.places.values()], float))
    return Figure(heading, plots)


def _layer(fields: dict[str, Any]) -> Layer:
    """Validates a layer, which student code may have forged."""
    layer = Layer(**fields)
    count = len(layer.y)
    require(layer.kind in SERIES_KINDS + OTHER_KINDS and type(layer.y) is list)
    require(_all_of([layer.label] + layer.looks + layer.names, str))  # noqa: RUF005
    require({len(layer.looks), len(layer.names)} <= {1, count})
    require(layer.looks and layer.names and _all_of(layer.x, float, str, datetime.datetime))
    require(_all_of(layer.base, float) and len(layer.base) == count * layer.kind.startswith("bar"))
    require(_all_of(layer.middles, float, str, datetime.datetime))
    require(len(layer.middles) in (0, count))
    require(not layer.middles or layer.kind not in ("image", "pie", "box", "boxh"))
    if layer.kind == "image":
        return layer
    if layer.kind.startswith("box"):
        require(all(_all_of(numbers, float) and len(numbers) == 5 for numbers in layer.y))
    else:
        has_sizes = layer.base or layer.kind == "pie"
        require(_all_of(layer.y, float, *(() if has_sizes else (str, datetime.datetime))))
    require(len(layer.x) == count)
    x, y = ([Reading(n) if type(n) is float else n for n in each] for each in (layer.x, layer.y))
    return replace(layer, x=x, y=y)


def _all_of(values: Any, *kinds: type) -> bool:
    return type(values) is list and set(map(type, values)) <= set(kinds)


_TYPES = ("matplotlib.FigureBase", "matplotlib.Axes")
CODECS = (Codec("figure", _TYPES, write_figure, _read),)
