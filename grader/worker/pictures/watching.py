"""Catches the figures that code draws, whether it returns, shows, closes or clears them.

Nothing here imports Matplotlib or `turtle`. Each is adapted once the student's code imports it.
"""

from __future__ import annotations

import contextlib
import functools
import io
import os
import sys
from binascii import b2a_base64
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from grader.wire import codecs
from grader.wire.encode import Encoder, Unsendable, encoding_error
from grader.worker import import_hooks

if TYPE_CHECKING:
    from grader.wire.pictures.model import Figure

_IMAGE_PIXELS = 640  # along the longer side
_WINDOW_BACKENDS = ("tk", "qt", "gtk", "wx", "macosx", "webagg", "nbagg")
# The packages whose calls lie between a line of the student's code and a figure.
_DRAWING = ("grader.", "matplotlib.", "pandas.", "seaborn.")
_MOST_FIGURES = 30  # older figures are forgotten, to save memory


class _State:
    """What is known of this job's drawing."""

    is_watching = False
    wants_image = False
    has_begun = False  # whether a call has been made
    # `plt.show()` ends the open figures, as closing their windows would.
    show_closes = False
    turtles: Any = None  # the module `turtles`, once the code has imported `turtle`


state = _State()
# Each figure that was made, oldest first. A figure that was cleared is here as a `_Cleared`.
_made: list[Any] = []
_saved: set[str] = set()  # the paths that figures were saved to


class _Cleared:
    """What a figure showed just before it was cleared."""

    def __init__(self, figure: Any) -> None:
        self.image = _image(figure)
        try:
            self.shown: Figure | Exception = _shown(figure)
        except Unsendable as problem:  # the code that is drawing could catch it
            self.shown = problem


def install() -> None:
    """Makes Matplotlib and `turtle` work without a screen."""
    for name, adapt in (
        ("matplotlib.figure", _adapt_figures),
        ("matplotlib.pyplot", _adapt_pyplot),
    ):
        if name in sys.modules:
            adapt(sys.modules[name])
        else:
            import_hooks.after_import(name, adapt)
    import_hooks.after_import(
        "turtle", lambda turtle: state.turtles.adapt(turtle, state.has_begun), _without_tk
    )


def begin() -> None:
    """Gives a call a clean sheet: pyplot or a turtle would have it draw on an earlier picture."""
    _made.clear()
    state.has_begun = True
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
    if state.turtles:
        state.turtles.begin()


def reopen_last() -> None:
    """Makes the last figure that was drawn current again, after a notebook's cell has closed it."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    for figure in list(filter(_has_data, _made))[-1:]:
        if pyplot and not pyplot.get_fignums() and not isinstance(figure, _Cleared):
            pyplot.figure(figure)


def report(result: Any, is_current_figure: bool) -> dict[str, Any]:
    """The figure that a call returned, or else the last that was drawn, as fields of a reply.

    `is_current_figure` says that the call is like `plt.gcf()`. That gives a blank figure once a
    notebook's cell has ended, and then the last figure that was drawn is meant.
    """
    codec = codecs.for_type(type(result))
    if codec and codec.tag == "figure" and (not is_current_figure or _has_data(result.figure)):
        figures = [result]
    else:
        # A call such as `plt.tight_layout()` after `plt.close()` opens a further, blank figure.
        figures = list(filter(_has_data, _made)) or [each for each in _made if each.axes]
    if not figures:
        return _fields([])
    image = figures[-1].image if isinstance(figures[-1], _Cleared) else _image(figures[-1])
    return _fields([_shown(figures[-1])]) | ({"image": image} if image else {})


def report_all() -> dict[str, Any]:
    """All that a program drew, as one figure with the plots of all its figures."""
    try:
        return _fields([_shown(figure) for figure in _made if _has_data(figure)])
    except Unsendable as problem:
        return {"undrawable": str(problem)}


def is_saved_chart(path: str) -> bool:
    """Whether Matplotlib's `savefig` wrote this file."""
    return os.path.abspath(path) in _saved


def _fields(figures: list[Figure]) -> dict[str, Any]:
    figures = figures or (state.turtles.drawing() if state.turtles else [])
    if not figures:
        return {}
    from grader.wire.codecs.figures import write_figure

    for other in figures[1:]:
        figures[0].plots.extend(other.plots)
    return {"figure": write_figure(figures[0], Encoder(()), 0)}


def _has_data(figure: Any) -> bool:
    return isinstance(figure, _Cleared) or any(
        axes.has_data() or axes.texts or axes.tables for axes in figure.axes
    )


def _shown(figure: Any) -> Figure:
    from grader.wire.pictures.artists import read_figure

    if isinstance(figure, _Cleared):
        if isinstance(figure.shown, Exception):
            raise figure.shown
        return figure.shown
    try:
        return read_figure(figure)
    except Exception as error:
        raise encoding_error(error) from None


def _image(part: Any) -> str:
    """A PNG of the figure in Base64, if the grader wants one."""
    from grader.wire.pictures.artists import whole_figure

    file = io.BytesIO()
    if state.wants_image:
        with contextlib.suppress(Exception):  # such as a title that is no valid formula
            figure = whole_figure(part)
            figure.savefig(file, format="png", dpi=_IMAGE_PIXELS / max(figure.get_size_inches()))
    return b2a_base64(file.getvalue(), newline=False).decode("ascii")


def _replaces(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Puts a function in place of `owner.name`. Its first argument is the function it replaces."""

    def replace(function: Callable[..., Any]) -> None:
        usual = getattr(owner, name)
        wrapper = functools.wraps(usual)(lambda *args, **options: function(usual, *args, **options))
        setattr(owner, name, wrapper)

    return replace


def _adapt_figures(module: Any) -> None:
    @_replaces(module.Figure, "__init__")
    def make(usual: Any, figure: Any, *arguments: Any, **options: Any) -> None:
        usual(figure, *arguments, **options)
        if state.is_watching:
            _made[:] = [*_made[-_MOST_FIGURES:], figure]

    @_replaces(module.Figure, "clear")
    def clear(usual: Any, figure: Any, *arguments: Any, **options: Any) -> None:
        if figure in _made and _has_data(figure):
            _made.insert(_made.index(figure), _Cleared(figure))
            del _made[: -_MOST_FIGURES - 1]
        usual(figure, *arguments, **options)

    @_replaces(module.Axes, "bxp")
    def draw_boxes(usual: Any, axes: Any, bxpstats: Any, *arguments: Any, **options: Any) -> Any:
        # Afterwards, the labels 1, 2, 3 can't be told from the numbers that unlabelled boxes get.
        axes.has_box_labels = any("label" in box for box in bxpstats)
        return usual(axes, bxpstats, *arguments, **options)

    for name in ("title", "xlabel", "ylabel", "legend"):
        method = name if name == "legend" else f"set_{name}"
        _replaces(module.Axes, method)(functools.partial(_set_text, name))

    @_replaces(module.Figure, "savefig")
    def save(usual: Any, figure: Any, fname: Any, *arguments: Any, **options: Any) -> Any:
        name = fname if isinstance(fname, str | os.PathLike) else getattr(fname, "name", "")
        _saved.update(os.path.abspath(f"{name}{end}") for end in ("", ".png"))
        return usual(figure, fname, *arguments, **options)


def _set_text(name: str, usual: Any, axes: Any, /, *arguments: Any, **options: Any) -> Any:
    """Sets a title, a label or the legend, and notes whether pandas or seaborn did so unasked.

    The code asks for a text by passing it, as in `table.plot(xlabel="Year")`, or with a method
    such as seaborn's `set_axis_labels`.
    """
    # `called` becomes the outermost call into pandas or seaborn, if there is one.
    frame, called = sys._getframe(), None
    while frame.f_back and (package := str(frame.f_globals.get("__name__"))).startswith(_DRAWING):
        called = frame if package.startswith(("pandas.", "seaborn.")) else called
        frame = frame.f_back
    variables = called.f_locals.values() if called else ()
    given = [each.get(name) for each in variables if type(each) is dict]  # among its `**kwargs`
    is_asked = not called or called.f_code.co_name.startswith("set") or str in map(type, given)
    vars(axes).setdefault("is_asked", {})[name] = is_asked
    return usual(axes, *arguments, **options)


def _adapt_pyplot(pyplot: Any) -> None:
    @_replaces(pyplot, "switch_backend")
    def switch_backend(usual: Any, newbackend: Any) -> None:
        usual("agg" if str(newbackend).lower().startswith(_WINDOW_BACKENDS) else newbackend)

    @_replaces(pyplot, "show")
    def show(usual: Any, *arguments: Any, **options: Any) -> None:
        if not state.show_closes:
            usual(*arguments, **options)
        elif options.get("block") is not False and not pyplot.isinteractive():
            pyplot.close("all")


def _without_tk() -> contextlib.AbstractContextManager[None]:
    from grader.worker.pictures import turtles

    state.turtles = turtles
    return turtles.stand_in_tkinter()
