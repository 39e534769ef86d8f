"""Adds rounding noise to the floats in a NumPy array or a pandas object.

While a suite is built, `perturbed.py` changes the last digits of the reference's floats, to learn
how far a right answer may differ through rounding. These helpers do that for whole arrays.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from grader.wire.shared_data import is_data

_MIXER = 0x9E3779B97F4A7C15  # odd, so that a product's high bits depend on all of a float's


def with_floats(value: Any, change: Callable[[Any], Any]) -> Any:
    """Returns a copy with `change` applied to each array or column of double-precision numbers.

    Any other value is returned unchanged.
    """
    if not is_data(value):
        return value
    if type(value).__name__ == "DataFrame":
        copy = value.copy()
        for position in range(value.shape[1]):
            copy.isetitem(position, with_floats(value.iloc[:, position], change))
        return copy
    if value.dtype.name not in ("float64", "Float64", "complex128") or not value.size:
        return value
    numpy, copy = sys.modules["numpy"], value.copy()
    with numpy.errstate(all="ignore"):
        if type(value) is not numpy.ndarray:
            copy.iloc[:] = change(value.to_numpy(value.dtype.name.lower(), na_value=numpy.nan))
        else:
            copy[...] = change(value)
    return copy


def errors(numbers: Any, turn: int, most_places: int) -> Any:
    """Returns a relative error for each number: from 1 to `most_places` epsilons, of either sign.

    The error is a hash of the number's bits and of `turn` (the number of the run), so equal numbers
    get equal noise within a run.
    """
    numpy = sys.modules["numpy"]
    bits = numpy.array(numbers.real, ndmin=1).view("uint64")
    choices = ((bits + numpy.uint64(turn + 1)) * numpy.uint64(_MIXER) >> numpy.uint64(32)).astype(
        int
    )
    places = (choices % most_places + 1) * numpy.where(choices & 1 << 16, 1, -1)
    scale = 1 + 1j if numbers.dtype.kind == "c" else 1
    return places.reshape(numbers.shape) * sys.float_info.epsilon * scale


def largest(numbers: Any) -> Any:
    """Returns the greatest finite magnitude in an array, or 0 if there is none."""
    numpy = sys.modules["numpy"]
    return numpy.abs(numbers[numpy.isfinite(numbers)]).max(initial=0)
