"""Works out which entry of a plot's legend stands for which marks.

A reader matches them by colour and pattern, and so does this module. A *look* is a colour and a
pattern as one text, such as "#1f77b4 --" for a dashed blue line.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import cycle
from typing import Any, NamedTuple

from grader.wire.pictures.axis import class_names
from grader.wire.pictures.model import SERIES_KINDS, Layer

# Matplotlib's spellings of "no line", "no marker" and "no colour".
NOTHING = ("None", "none", "", " ")


class Entry(NamedTuple):
    """One line of a legend."""

    name: str
    look: str


class Legend:
    """The entries of all visible legends of one pair of axes, and of their figure."""

    def __init__(self, axes: Any) -> None:
        self.entries = [
            Entry(text.get_text(), looks_of(handle)[0])
            for artist in (*axes.get_children(), *axes.figure.legends)
            if "Legend" in class_names(artist) and artist.get_visible()
            for text, handle in zip(artist.get_texts(), artist.legend_handles, strict=False)
        ]
        # The label and the colour of each line that has points.
        self._lines = {
            (label_of(line), _colour(looks_of(line)[0]))
            for line in axes.lines
            if self.entries and len(line.get_xdata())
        }
        self._names_in_turn: dict[str, Iterator[str]] = {}  # by look

    def with_names(self, layer: Layer) -> Layer:
        """The layer with the legend's name for its marks, or for each mark if their looks vary."""
        if len(set(layer.looks)) == 1:
            return replace(layer, names=[self._name(layer.kind, layer.looks[0], layer.label)])
        return replace(layer, names=[self._name(layer.kind, look, "") for look in layer.looks])

    def _name(self, kind: str, look: str, label: str) -> str:
        """The name that a reader would give to marks with this look, or "" if there is none."""
        colour = _colour(look)
        same_colour = [entry for entry in self.entries if _colour(entry.look) == colour]
        # The code's own label counts, unless the legend gives this colour only other names.
        if any(entry.name == label for entry in same_colour or self.entries):
            return label
        closest = [entry for entry in same_colour if entry.look == look] or same_colour
        # An entry that labels another line says nothing of these marks, even in the same colour.
        names = [entry.name for entry in closest if (entry.name, colour) not in self._lines]
        if not names or kind not in SERIES_KINDS:
            return ""
        # Matplotlib's colours repeat after ten, so entries that look alike are taken in turn.
        return next(self._names_in_turn.setdefault(look, cycle(names)))


def label_of(artist: Any) -> str:
    """An artist's label, or "" for an automatic label such as "_child0"."""
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") or label == "None" else label


def looks_of(artist: Any) -> list[str]:
    """An artist's look. A collection, such as a scatter plot, may have a look for each member."""
    to_hex, classes = import_module("matplotlib.colors").to_hex, class_names(artist)
    if "Line2D" in classes:
        if artist.get_linestyle() not in NOTHING:
            return [f"{to_hex(artist.get_color())} {artist.get_linestyle()}"]
        face = artist.get_markerfacecolor()
        colour = artist.get_color() if str(face) in NOTHING else face
        return [f"{to_hex(colour)} {_symbol(artist)}"]
    if "Collection" in classes:
        artist.update_scalarmappable()  # turns the numbers of `c=` into colours
        colours = artist.get_facecolor() if len(artist.get_facecolor()) else artist.get_edgecolor()
        symbol = _symbol(artist)
        return [f"{to_hex(colour)} {symbol}" for colour in colours] or [""]
    if "Patch" in classes:
        colour = artist.get_facecolor() if artist.get_fill() else artist.get_edgecolor()
        return [f"{to_hex(colour)} {artist.get_hatch() or ''}"]
    return [""]


def _colour(look: str) -> str:
    return look.partition(" ")[0]


def _symbol(artist: Any) -> str:
    """Tells markers apart by their first two corners, which `plot` and `scatter` have in common."""
    if "Line2D" in class_names(artist):
        style = import_module("matplotlib.markers").MarkerStyle(artist.get_marker())
        paths = [style.get_path().transformed(style.get_transform())]
    else:
        paths = artist.get_paths() if "PathCollection" in class_names(artist) else []
    return "".join(f"{number:.1f}" for number in paths[0].vertices[:2].flat) if paths else ""
