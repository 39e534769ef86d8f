"""Makes the failure for a wrong picture, with a sketch of the expected one and of the student's."""

from __future__ import annotations

import json
from typing import Any

from grader.model.results import Failure
from grader.runtime.compare.pictures.figures import figure_difference
from grader.runtime.compare.pictures.sketches import sketch
from grader.runtime.compare.tolerance import Tolerance
from grader.wire.decode import Decoder, Malformed
from grader.wire.pictures.model import Figure


def picture_failure(words: str, expected: Any, got: Any) -> Failure:
    """The failure for the difference that `words` describes."""
    sides = ((expected, got, "Expected"), (got, expected, "Yours")) if type(got) is Figure else ()
    images = [sketch(*side) for side in sides]
    return Failure(words, images=images if all(images) else [])


def drawing_mismatch(expected: str, got: str, tolerance: Tolerance | None) -> Failure | None:
    """Compares what two runs of a program drew. Each is the JSON text of a figure, or empty."""
    right, own = decoded_figure(expected), decoded_figure(got)
    words = figure_difference(right, own, Tolerance.of(tolerance))
    return picture_failure(words, right, own) if words else None


def decoded_figure(text: str) -> Figure:
    """The figure in this text. A forged text counts as an empty figure."""
    try:
        figure = Decoder(dict[str, Any]().__getitem__).decode(json.loads(text or "null"))
    except Malformed:
        figure = None
    return figure if type(figure) is Figure else Figure("", [])
