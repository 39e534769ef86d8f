"""Moves the floats in an array or a table, as `perturbed.py` moves a single one."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from grader.wire.shared_data import is_data

_MIXER = 0x9E3779B97F4A7C15  # odd, so that a product's high bits depend on all of a float's


def with_floats(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which each array or column of doubles is changed. Anything else as it is."""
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
    """For each number a small multiple of a float's precision, which depends only on it."""
    numpy = sys.modules["numpy"]
    bits = numpy.array(numbers.real, ndmin=1).view("uint64")
    choices = ((bits + numpy.uint64(turn + 1)) * numpy.uint64(_MIXER) >> numpy.uint64(32)).astype(
        int
    )
    places = (choices % most_places + 1) * numpy.where(choices & 1 << 16, 1, -1)
    scale = 1 + 1j if numbers.dtype.kind == "c" else 1
    return places.reshape(numbers.shape) * sys.float_info.epsilon * scale


def largest(numbers: Any) -> Any:
    """The greatest finite magnitude among them."""
    numpy = sys.modules["numpy"]
    return numpy.abs(numbers[numpy.isfinite(numbers)]).max(initial=0)
