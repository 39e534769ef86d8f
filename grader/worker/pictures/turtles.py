"""Runs Python's own `turtle` on a stand-in for tkinter, and reads the drawing from its canvas.

The stand-in canvas only keeps a list of *items*: lines, polygons and texts. Nothing waits, so
`done()` returns at once, and no click, key or timer ever fires.
"""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.wire.pictures.model import Figure, Layer, Plot

_items: dict[int, dict[str, Any]] = {}
_numbers = itertools.count(1)
# `turtle` is the adapted module. `start` has the turtles as they were before the first call.
_state = SimpleNamespace(turtle=None, start=None, default_turtle=None)


class _Widget:
    """A window, frame, image or scroll bar, which accepts any call and does nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def __call__(self, *arguments: Any, **options: Any) -> _Widget:
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.startswith("winfo_") and name.endswith(("width", "height")):
            return lambda: (
                1920 if name == "winfo_screenwidth" else 1080 if "screen" in name else 800
            )
        return _Widget()


class _Canvas(_Widget):
    """The part of tkinter's canvas that `turtle` draws with."""

    def create_line(self, *points: Any, **options: Any) -> int:
        return _create("line", points, options)

    def create_polygon(self, points: Any, **options: Any) -> int:
        return _create("polygon", points, options)

    def create_text(self, *points: Any, **options: Any) -> int:
        return _create("text", points, options)

    def create_image(self, *points: Any, **options: Any) -> int:
        return _create("image", points, options)

    def coords(self, item: int, *points: Any) -> list[Any]:
        if points and item in _items:
            _items[item]["points"] = points[0] if len(points) == 1 else points
        return list(_items[item]["points"]) if item in _items else []

    def itemconfigure(self, item: int, **options: Any) -> None:
        _items.get(item, {}).update(options)

    def type(self, item: int) -> Any:
        return _items.get(item, {}).get("type")

    def delete(self, item: Any) -> None:
        for number in list(_items) if item == "all" else [item]:
            _items.pop(number, None)

    def find_all(self) -> list[int]:
        return list(_items)

    def bbox(self, item: int) -> tuple[float, ...]:
        x, y = _items[item]["points"]
        return x, y, x + 6 * len(_items[item]["text"]), y

    def cget(self, option: str) -> Any:
        return "white" if option == "bg" else 800


def _create(kind: str, points: Any, options: dict[str, Any]) -> int:
    number = next(_numbers)
    _items[number] = {"type": kind, "points": points, **options}
    return number


@contextlib.contextmanager
def stand_in_tkinter() -> Iterator[None]:
    """Makes `import tkinter` give the stand-in, for as long as `turtle` is being imported."""
    tkinter = ModuleType("tkinter")
    # A dialog reads a line of standard input.
    dialogs = SimpleNamespace(
        askstring=lambda title, prompt, **_: input(prompt),
        askfloat=lambda title, prompt, **_: float(input(prompt)),
    )
    vars(tkinter).update(
        dict.fromkeys(("Tk", "Frame", "Scrollbar", "PhotoImage"), _Widget),
        Canvas=_Canvas,
        TclError=type("TclError", (Exception,), {}),
        ROUND="round",
        SUNKEN="sunken",
        HORIZONTAL="horizontal",
        simpledialog=dialogs,
    )
    real = sys.modules.get("tkinter")
    sys.modules["tkinter"] = tkinter
    try:
        yield
    finally:
        del sys.modules["tkinter"]
        sys.modules.update({"tkinter": real} if real else {})


def adapt(turtle: Any, is_in_call: bool) -> None:
    """Turns off the animation, and the turtle's own shape, which is no part of the drawing."""
    _state.turtle, _state.start = turtle, [] if is_in_call else None
    turtle.RawTurtle._drawturtle = lambda self: None
    turtle.RawTurtle._speed = property(lambda self: 0, lambda self, speed: None)


def begin() -> None:
    """Wipes the drawing, and puts the turtles back as they were before the first call."""
    if _state.start is None:
        _state.start = [(each, each.pos(), each.heading(), each.pen()) for each in _turtles()]
        _state.default_turtle = _state.turtle.Turtle._pen
    _state.turtle.TurtleScreen._RUNNING = True  # an earlier call may have closed the window
    _state.turtle.Turtle._pen = _state.default_turtle
    _turtles()[:] = [each for each, *_ in _state.start]
    _items.clear()
    for each, position, heading, pen in _state.start:
        each.penup()
        each.goto(position)
        each.setheading(heading)
        each.pen(pen)
        each.clear()


def drawing() -> list[Figure]:
    """The drawing as a figure, in a list that is empty if nothing is drawn."""
    for each in _turtles():  # with `tracer(0)`, a turtle's latest line is not on the canvas yet
        if len(each.currentLine) > 1:
            each.screen._drawline(
                each.currentLineItem, each.currentLine, each._pencolor, each._pensize
            )
    plot = Plot(xscale="turtle", yscale="turtle")
    shapes = [item for item in _items.values() if item.get("fill") and item["type"] != "text"]
    # The widest line at each corner, which would hide a dot there.
    widths: dict[Any, float] = {}
    for item in sorted(shapes, key=lambda item: item.get("width", 0)):
        if len(set(_corners(item))) > 1:
            widths.update(dict.fromkeys(_corners(item), item.get("width", 0)))
    for item in shapes:
        corners, kind = _corners(item), "line" if item["type"] == "line" else "area"
        if len(set(corners)) == 1:
            if kind == "area" or item["width"] <= max(1, widths.get(corners[0], 0)):
                continue
            corners, kind = corners[:1], "scatter"
        corners += corners[:1] if kind == "area" else []
        plot.layers.append(Layer(kind, "", [x for x, _ in corners], [y for _, y in corners]))
    plot.texts.extend(text for item in _items.values() if (text := item.get("text", "").strip()))
    return [Figure("", [plot])] if plot.layers or plot.texts else []


def _corners(item: dict[str, Any]) -> list[tuple[float, float]]:
    """An item's corners, with y pointing up as it does for a turtle."""
    pairs = zip(item["points"][::2], item["points"][1::2], strict=True)
    return [(round(x, 6) + 0.0, round(-y, 6) + 0.0) for x, y in pairs]


def _turtles() -> list[Any]:
    screen = _state.turtle.Turtle._screen
    turtles: list[Any] = screen._turtles if screen else []
    return turtles
