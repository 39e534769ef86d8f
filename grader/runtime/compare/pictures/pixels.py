"""Compares images by their pixels, whether they are results or written files."""

from __future__ import annotations

import operator
import zlib
from collections import Counter

from grader.runtime.compare.tolerance import Tolerance
from grader.wire.codecs.images import Pixels
from grader.wire.limits import Malformed

# How far a JPEG's channels may be off on average, since each quality setting gives other pixels.
_JPEG_NOISE = 6
# Compression keeps the mean colour of each small square, and a misplaced part of an image doesn't.
_SQUARE_SIDE, _SQUARE_NOISE = 16, 20


def pixel_difference(expected: Pixels, got: Pixels, tolerance: Tolerance) -> str:
    """A sentence on the first pixel that is off by more than the tolerance, or "" if none is."""
    if expected.size != got.size:
        return "The image is {} by {} pixels, and should be {} by {}.".format(
            *got.size, *expected.size
        )
    if (expected.mode == "F") != (got.mode == "F"):
        return f"The image has the mode {got.mode}, and should have the mode {expected.mode}."
    if expected.data == got.data:
        return ""
    form, channels = ("f", 1) if expected.mode == "F" else ("B", 4)
    wanted, found = (memoryview(each.data).cast(form).tolist() for each in (expected, got))  # type: ignore[call-overload]
    # A relative tolerance is a share of the whole range, so that dark pixels get it too.
    reach = max(tolerance.absolute, tolerance.relative * (255 if form == "B" else max(wanted)))
    for place, gap in enumerate(map(operator.sub, wanted, found)):
        start = place - place % channels
        # The colour of a transparent pixel can't be seen.
        if not -reach <= gap <= reach and (form == "f" or wanted[start + 3] or found[start + 3]):
            y, x = divmod(place // channels, expected.size[0])
            own, right = (tuple(each[start : start + channels]) for each in (found, wanted))
            return f"The pixel at ({x}, {y}) is {own}, and should be {right}."
    return ""


def file_difference(expected: dict[str, str], got: dict[str, str], tolerance: Tolerance) -> str:
    """The same for two written images, as `worker/run/formats.py` describes them."""
    if "size" not in got:
        return "It should be an image that is made pixel by pixel, and it can't be read as one."
    if expected["size"] != got["size"]:
        return f"The image is {got['size'][:40]} pixels, and should be {expected['size']}."
    if expected["checksum"] == got.get("checksum"):
        return ""
    try:
        right, own = Pixels.unpacked(expected["pixels"]), Pixels.unpacked(got["pixels"])
    except (KeyError, ValueError, zlib.error, Malformed):
        return "Some pixels are not what they should be."
    if "JPEG" in expected["content"] and tolerance == Tolerance() and _is_noise(right, own):
        return ""
    words = pixel_difference(right, own, tolerance)
    is_reduced = expected["size"] != "{} by {}".format(*right.size)
    if is_reduced and (words or tolerance == Tolerance()):
        return "Some pixels are not what they should be."
    return words


def _is_noise(expected: Pixels, got: Pixels) -> bool:
    """Whether JPEG's compression could explain all that differs between the images."""
    gaps = list(map(operator.sub, expected.data, got.data))
    squares: Counter[tuple[int, ...]] = Counter()
    for place, gap in enumerate(gaps):
        y, x = divmod(place // 4, expected.size[0])
        squares[y // _SQUARE_SIDE, x // _SQUARE_SIDE, place % 4] += gap
    return (
        expected.size == got.size
        and sum(map(abs, gaps)) <= _JPEG_NOISE * len(gaps) * 3 / 4
        and max(map(abs, squares.values())) <= _SQUARE_NOISE * _SQUARE_SIDE**2
    )
