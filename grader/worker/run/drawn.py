"""Catches the figure that a call draws, whether it returns it, shows it, closes it or clears it."""

from __future__ import annotations

import contextlib
import functools
import io
import sys
from binascii import b2a_base64
from typing import Any

from grader.wire import codecs
from grader.wire.encode import Encoder, Unsendable
from grader.worker import import_hooks

_IMAGE_PIXELS = 640  # along the longer side


class FigureWatcher:
    """Notes the figures that are made from now on. It doesn't import Matplotlib itself."""

    def __init__(self, wants_image: bool) -> None:
        self._wants_image = wants_image
        self._made: list[Any] = []
        # The report on a figure that was then cleared, or why there is no such report.
        self._cleared: dict[str, Any] | Unsendable = {}
        if "matplotlib.figure" in sys.modules:
            self._watch(sys.modules["matplotlib.figure"])
        else:
            import_hooks.after_import("matplotlib.figure", self._watch)

    def begin(self) -> None:
        """Gives a call a clean sheet: pyplot would have it draw on an earlier figure."""
        self._made.clear()
        self._cleared = {}
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")

    def report(self, result: Any) -> dict[str, Any]:
        """The figure that was returned, or else the last that was drawn, as fields of a reply."""
        codec = codecs.for_type(type(result))
        if codec and codec.tag == "figure":
            return self._described(result)
        figures = [figure for figure in self._made if figure.axes]
        # A call such as `plt.tight_layout()` after `plt.close()` opens a further, blank one.
        drawn = [figure for figure in figures if any(axes.has_data() for axes in figure.axes)]
        if drawn or (figures and not self._cleared):
            return self._described((drawn or figures)[-1])
        if isinstance(self._cleared, Unsendable):
            raise self._cleared
        return self._cleared

    def _described(self, part: Any) -> dict[str, Any]:
        fields = {"figure": Encoder(()).encode(part)}
        if self._wants_image:
            with contextlib.suppress(Exception):  # such as a title that is no valid formula
                fields["image"] = _image(part)
        return fields

    def _watch(self, module: Any) -> None:
        make, clear = module.Figure.__init__, module.Figure.clear

        @functools.wraps(make)
        def noting_make(figure: Any, *arguments: Any, **options: Any) -> None:
            make(figure, *arguments, **options)
            self._made.append(figure)

        @functools.wraps(clear)
        def noting_clear(figure: Any, *arguments: Any, **options: Any) -> None:
            if figure in self._made and any(axes.has_data() for axes in figure.axes):
                try:
                    self._cleared = self._described(figure)
                except Unsendable as problem:  # the code that is drawing could catch it
                    self._cleared = problem
            clear(figure, *arguments, **options)

        module.Figure.__init__, module.Figure.clear = noting_make, noting_clear


def _image(part: Any) -> str:
    from grader.wire.codecs.figures import whole_figure

    figure, file = whole_figure(part), io.BytesIO()
    figure.savefig(file, format="png", dpi=_IMAGE_PIXELS / max(figure.get_size_inches()))
    return b2a_base64(file.getvalue(), newline=False).decode("ascii")
