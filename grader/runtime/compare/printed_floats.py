"""Tells rounding noise in printed floats from rounding and formatting that were asked for.

Right code may print `0.30000000000000004` where the reference prints `0.3`, only because it adds in
another order. That difference is *noise*, and is forgiven. Printing `0.30` or `0.33` is a choice of
format, and must match. A *raw* float is printed with all its digits, as `repr` gives it.

Building calls `noise_level` on the reference's output. Grading compares lines with the other
functions, in which `wanted` is the reference's text and `found` is the student's.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

_FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|-?\de[-+]\d+)")
# A zero with its sign and padding: `0`, ` -0.00`, `-$0.00`, `+0.0e+00`. Not that of `5-0` or `0.5`.
_ZERO = re.compile(
    r"(?:(?<! ) +)?(?<![\w.+-])(?P<sign>[-+]?)(?P<currency>[$€£]?)(?P<late_sign>-?)0+"
    r"(?P<decimals>\.0+(?:e[-+]0+)?)?(?![.,:/]?\d) *"
)
# Relative differences: below the first is always noise, and above the second never is.
_SURELY_NOISE = 1e-13
_AT_MOST_NOISE = 1e-9
_RAW_DIGITS = 14  # nobody rounds to this many


def noise_level(pairs: Iterable[tuple[str, str]]) -> float:
    """The size below which a printed float stands for zero. 0 if the reference has no raw float.

    Each pair is a text of the reference's, and the same from a run with perturbed arithmetic.
    A tiny number that the perturbation leaves nearly alone is real, and lowers the level.
    """
    is_raw = False
    # The sizes of the numbers that the perturbation leaves alone, and of tiny numbers that it
    # changes. The first items are defaults, so that `min` and `max` below have a value.
    steady, noise = [1.0], [0.0]
    for text, perturbed in pairs:
        numbers, others = _FLOAT.findall(text), _FLOAT.findall(perturbed)
        if len(numbers) != len(others):
            others = numbers
        for number, other in zip(numbers, others, strict=True):
            is_raw = is_raw or _digits(number) >= _RAW_DIGITS
            is_raw = is_raw or (number != other and _is_noise(number, other, _AT_MOST_NOISE))
            size = max(abs(float(number)), abs(float(other)))
            if math.isclose(float(number), float(other), rel_tol=1e-3):
                steady.append(size)
            elif size < _AT_MOST_NOISE:
                noise.append(size)
    clear_of_noise = max(noise) * 1e6  # on some inputs, noise comes out the same by chance
    smallest = min(size for size in steady if size > clear_of_noise)
    # Stay a thousand times below the smallest real number, but above 0, which means "no raw float".
    return max(min(_AT_MOST_NOISE, smallest / 1000), math.ulp(0)) if is_raw else 0


def differ_by_noise(wanted: str, found: str, level: float) -> bool:
    """Whether two lines are the same but for noise in their raw floats."""
    # `split` puts the floats at the odd indices, and the text around them at the even indices.
    wanted_parts, found_parts = _FLOAT.split(wanted), _FLOAT.split(found)
    if len(wanted_parts) != len(found_parts) or wanted_parts[1::2] == found_parts[1::2]:
        return False
    words = zip(wanted_parts[::2], found_parts[::2], strict=True)
    numbers = zip(wanted_parts[1::2], found_parts[1::2], strict=True)
    # A longer number takes its room from the padding of its column.
    return all(one.split() == other.split() for one, other in words) and all(
        one == other or _is_noise(one, other, min(level, _AT_MOST_NOISE)) for one, other in numbers
    )


def without_signs_of_zero(wanted: str, found: str) -> tuple[str, str]:
    """Two texts with their zeros written alike, if one has `-0.00` where the other has `0.00`.

    That sign comes from noise, or from the order of the arithmetic.
    """

    def minus_signs(text: str) -> list[bool]:
        return ["-" in (zero["sign"], zero["late_sign"]) for zero in _ZERO.finditer(text)]

    if minus_signs(wanted) == minus_signs(found):
        return wanted, found
    unsigned = r" \g<currency>0\g<decimals> "
    return _ZERO.sub(unsigned, wanted), _ZERO.sub(unsigned, found)


def is_mixture(found: str, lines: list[str]) -> bool:
    """Whether a line has the words of the lines, and each of its floats from any one of them."""
    found_parts = _FLOAT.split(found)
    choices = [parts for parts in map(_FLOAT.split, lines) if len(parts) == len(found_parts)]
    return all(
        any(part == parts[place] for parts in choices) for place, part in enumerate(found_parts)
    )


def _is_noise(one: str, other: str, level: float) -> bool:
    """Whether two printed floats differ only by noise. Numbers below `level` stand for zero."""
    first, second = float(one), float(other)
    if (repr(first), repr(second)) != (one, other):  # formatted, as 0.30 is
        return False
    if max(abs(first), abs(second)) < level or math.isclose(first, second, rel_tol=_SURELY_NOISE):
        return True
    # 0.3333333333 is a third that was rounded, and 0.1 for 0.10000000000218279 is not.
    digits = min(_digits(one), _digits(other))
    rounding_error = 10.0**-digits
    tolerance = _AT_MOST_NOISE if digits >= _RAW_DIGITS else rounding_error / 100
    return math.isclose(first, second, rel_tol=min(tolerance, _AT_MOST_NOISE))


def _digits(number: str) -> int:
    """How many significant digits a number shows."""
    return len(number.partition("e")[0].replace(".", "").strip("-0"))
