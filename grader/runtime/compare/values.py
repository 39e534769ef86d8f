"""Finds the first place where a student's value differs from the expected value.

Checks call `difference`. For `[1, {"a": 2}]` and `[1, {"a": 3}]`, it returns a `Difference` of 2
and 3, with the path item 1, key "a". `Tolerance` is the spec's allowance for floats, and `Leeway`
is the further allowance that building found, such as for rounding.

Values arrive decoded from the sandbox, and some are plain records in place of the real object.
`Yielded` has the items of an iterator, `Array` and `Table` are NumPy's and pandas's values, `Rough`
is a number with an `error` of its own, and `Opaque` is an object that couldn't be sent. A
*provided* class is a class that the course gives to students. Its instances are called *records*
here, and are compared field by field.
"""

from __future__ import annotations

import cmath
import contextlib
import dataclasses
import operator
from collections import deque
from collections.abc import Collection, Iterator
from enum import Enum
from itertools import compress, count
from typing import Any

from grader.runtime.compare.differences import Difference, PictureDifference, Step
from grader.runtime.compare.library_values import comparable, portable
from grader.runtime.compare.pictures.pixels import pixel_difference
from grader.runtime.compare.printed_floats import differ_by_noise, without_signs_of_zero
from grader.runtime.compare.tables import array_difference, table_difference
from grader.runtime.compare.tolerance import Aspect, Leeway, Tolerance
from grader.wire.codecs.arrays import Array
from grader.wire.codecs.base import Portable
from grader.wire.codecs.images import Pixels
from grader.wire.codecs.scalars import Rough
from grader.wire.codecs.tables import Table
from grader.wire.decode import Opaque
from grader.wire.encode import LIBRARIES, fields_of
from grader.wire.pictures.model import Figure, Reading
from grader.wire.yielded import Yielded

_NUMBERS = (int, float, complex, Rough)
# Types that need no conversion from a library's form, which saves time.
_COMMON = frozenset({int, float, str, bool, type(None), list, tuple, dict, set})
# Above this, the default tolerance (1e-9) would accept the neighbouring integers too.
_LARGE_INT = 10**9
_NO_LEEWAY = Leeway()
# For `change`, where even a table's dtypes and names must stay as they were.
_UNTOUCHED = Leeway(same_dtype=True, same_names=True)


def is_record(value: object) -> bool:
    """Whether a decoded value is an instance of a provided class, with attributes to compare."""
    kind = type(value)
    return kind.__module__.partition(".")[0] not in LIBRARIES and not isinstance(
        value, tuple | Enum | Opaque | Yielded | Portable | Rough | Figure | Reading
    )


def compared_fields(record: Any) -> dict[str, Any]:
    """An object's attributes, less those that its dataclass doesn't compare."""
    fields = fields_of(record)
    if dataclasses.is_dataclass(record):
        names = [each.name for each in dataclasses.fields(record) if each.compare]
        return {name: fields[name] for name in names if name in fields}
    return fields


def difference(
    expected: Any, got: Any, tolerance: Tolerance, leeway: Leeway = _NO_LEEWAY
) -> Difference | None:
    """The first place, depth first and in order, at which the values differ."""
    is_required = leeway.iterators == "required" and isinstance(expected, Yielded)
    if is_required and not isinstance(got, Yielded):
        return Difference("type", expected, got)
    return _Comparison(tolerance, leeway).first(expected, got)


def change(before: Any, after: Any) -> Difference | None:
    """The first place at which a value is no longer just what it was."""
    return difference(before, after, Tolerance(0), _UNTOUCHED)


class _Comparison:
    """Compares values under one tolerance and leeway."""

    def __init__(self, tolerance: Tolerance, leeway: Leeway) -> None:
        self.tolerance = tolerance
        self.leeway = leeway
        self.ignored: Collection[Aspect] = leeway.ignored
        self.same_dtype = leeway.same_dtype
        self.same_names = leeway.same_names

    def first(self, expected: Any, got: Any) -> Difference | None:
        """The first difference. This doesn't recurse, since linked objects make very long
        chains.
        """
        # The pairs of records that were visited, so that a cycle ends.
        seen: set[tuple[int, int]] = set()
        path: list[Step] = []
        stack = [self._parts(expected, got, seen)]
        while stack:
            found = next(stack[-1], None)
            if isinstance(found, Difference):
                return dataclasses.replace(found, path=(*path, *found.path))
            if found is None:
                stack.pop()
                del path[-1:]
            else:
                path.append(found[0])
                stack.append(self._parts(found[1], found[2], seen))
        return None

    def suspects(self, expected: Any, got: Any) -> Iterator[int]:
        """The places at which two sequences may differ. Alike items are passed over in bulk."""
        kinds = set(map(type, expected))
        if kinds == {float} and set(map(type, got)) == kinds:
            is_close = self.tolerance.test()
            if all(map(is_close, expected, got)):
                return iter(())
            return compress(count(), map(operator.not_, map(is_close, expected, got)))
        if kinds <= {int, float, str, bool, type(None)} and all(
            map(operator.is_, map(type, expected), map(type, got))
        ):
            return compress(count(), map(operator.ne, expected, got))
        return iter(range(min(len(expected), len(got))))

    def _parts(
        self, expected: Any, got: Any, seen: set[tuple[int, int]]
    ) -> Iterator[tuple[Step, Any, Any] | Difference]:
        """Yields the pairs of parts that are still to compare, or a difference."""
        expected, got = self._comparable(expected, got)
        kind = type(expected)
        if kind in _NUMBERS and type(got) in _NUMBERS:
            if not self._is_close(expected, got):
                yield Difference("value", expected, got)
        elif kind in (set, frozenset) and type(got) in (set, frozenset):
            yield from self.unmatched(expected, got, {})
        elif kind is not type(got) or (kind is Table and expected.kind != got.kind):
            yield Difference("type", expected, got)
        elif kind is Table:
            yield from filter(None, [table_difference(expected, got, self)])
        elif kind is Figure:
            from grader.runtime.compare.pictures.figures import figure_difference  # rarely needed

            in_any_order = "row_order" in self.ignored
            if words := figure_difference(expected, got, self.tolerance, in_any_order=in_any_order):
                yield PictureDifference(words, expected, got)
        elif kind is Pixels:
            if words := pixel_difference(expected, got, self.tolerance):
                yield PictureDifference(words, expected, got)
        elif kind is Array:
            yield from filter(None, [array_difference(expected, got, self)])
        elif isinstance(expected, list | tuple | deque):
            wanted, found = (list(v) if kind is deque else v for v in (expected, got))
            for index in self.suspects(wanted, found):
                yield ("item", index), wanted[index], found[index]
            if len(expected) != len(got):
                yield Difference("length", expected, got)
        elif kind is dict:
            partners: dict[int, Any] = {}
            yield from self.unmatched(expected, got, partners)
            values = {id(key): value for key, value in got.items()}
            for key, part in expected.items():
                yield ("key", key), part, values[id(partners[id(key)])]
        elif is_record(expected):
            if (id(expected), id(got)) not in seen:
                seen.add((id(expected), id(got)))
                fields = fields_of(got)
                for name, part in compared_fields(expected).items():
                    yield ("field", name), part, fields.get(name, Opaque("nothing", "<missing>"))
        elif kind is str:
            if expected != got and not self._is_as_good(expected, got):
                yield Difference("value", expected, got)
        elif expected != got and (expected == expected or got == got):  # a Decimal may be nan
            yield Difference("value", expected, got)

    def _comparable(self, expected: Any, got: Any) -> tuple[Any, Any]:
        """The pair as values of one type, where the student's may stand for the expected one."""
        if type(expected) not in _COMMON or type(got) not in _COMMON:
            expected, got = comparable(portable(expected), portable(got))
        may_be_iterator = isinstance(expected, Yielded) or (
            type(expected) is list and self.leeway.iterators == "anywhere"
        )
        if may_be_iterator and (isinstance(got, Yielded) or type(got) is list):
            return getattr(expected, "values", expected), getattr(got, "values", got)
        kind = type(expected)
        if (
            kind in (tuple, int, float, str)
            and type(got) not in (bool, Rough)
            and isinstance(got, kind)
        ):
            # A provided named tuple or enum is as good as the plain value that was asked for.
            return expected, str.__str__(got) if kind is str else kind(got)
        return expected, got

    def unmatched(
        self, expected: Collection[Any], got: Collection[Any], partners: dict[int, Any]
    ) -> Iterator[Difference]:
        """Yields each member of a set, or key of a dict, that only one side has.

        Members are paired by hash, and the rest (floats, objects) by trying each candidate.
        `partners` is filled in: the `id` of each expected member -> the student's equal member.
        """
        by_hash: dict[int, list[Any]] = {}
        for member in got:
            by_hash.setdefault(_hash_of(member), []).append(member)
        lonely = [
            member
            for member in expected
            if not self._pair(member, by_hash.get(_hash_of(member), []), partners)
        ]
        spare = (member for members in by_hash.values() for member in members)
        candidates = deque(sorted(spare, key=member_order))  # so that the first try usually fits
        for member in sorted(lonely, key=member_order):
            if not self._pair(member, candidates, partners):
                yield Difference("missing", member, got)
        for member in candidates:
            yield Difference("extra", expected, member)

    def _pair(
        self, member: Any, candidates: list[Any] | deque[Any], partners: dict[int, Any]
    ) -> bool:
        """Takes the first candidate that equals the member. No provided `__eq__` is asked."""
        for index, candidate in enumerate(candidates):
            if not self.first(member, candidate):
                partners[id(member)] = candidate
                del candidates[index]
                return True
        return False

    def _is_as_good(self, expected: str, got: str) -> bool:
        """Whether two unequal strings differ only in how the floats in them were rounded."""
        if got in self.leeway.alternatives.get(expected, ()):
            return True
        if "." in expected:  # a bare "-0" is a bug of whole numbers, and no float's sign
            expected, got = without_signs_of_zero(expected, got)
        level = self.leeway.text_noise
        return expected == got or (level > 0 and differ_by_noise(expected, got, level))

    def _is_close(self, expected: Any, got: Any) -> bool:
        """Whether two numbers are equal within the tolerance and the leeway."""
        if expected == got:
            return True
        if type(expected) is int and (type(got) is int or self.leeway.exact_ints):
            return False
        # `floor` is the absolute tolerance, which the rules below may raise.
        relative, floor = self.tolerance.relative, self.tolerance.absolute
        if expected == 0:  # nothing but 0 is relatively close to 0
            floor = max(floor, relative)
        if relative >= Tolerance.relative:  # a check that asks for more digits means it
            floor = max(floor, getattr(expected, "error", 0), getattr(got, "error", 0))
        if isinstance(expected, float):
            if _is_rounded_otherwise(expected, got, self.leeway.ties.get(repr(expected), [])):
                return True
        elif type(expected) is int and abs(expected) > _LARGE_INT and self.tolerance == Tolerance():
            return False
        try:
            if cmath.isnan(expected) or cmath.isnan(got):
                return cmath.isnan(expected) and cmath.isnan(got)
            return cmath.isclose(expected, got, rel_tol=relative, abs_tol=floor) or (
                isinstance(expected, float) and self.leeway.noise.explains(expected, got)
            )
        except OverflowError:
            return False


def _is_rounded_otherwise(expected: float, got: Any, others: list[float]) -> bool:
    """Whether a number lies among the ways to round some ties, and has no more decimal places."""
    if not others or type(got) is complex:
        return False
    ends = [float(f"{number:.12g}") for number in (expected, *others)]
    places = max(len(f"{end:.12f}".rstrip("0").partition(".")[2]) for end in ends)
    rounded = round(got, places)
    return bool(min(ends) <= rounded <= max(ends)) and cmath.isclose(got, rounded)


def _hash_of(member: Any) -> int:
    """A member's hash, or 0 if a provided `__hash__` fails on the fields that a student set."""
    with contextlib.suppress(Exception):
        return hash(member)
    return 0


def member_order(member: Any, depth: int = 3) -> tuple[int, Any]:
    """Sorts any members of a set, the same way whatever this process's hash seed."""
    if type(member) in (int, float, bool, Rough) and member == member:
        return 0, member
    if isinstance(member, tuple | frozenset) or is_record(member):
        parts = compared_fields(member).values() if is_record(member) else member
        keys = [member_order(part, depth - 1) for part in parts] if depth else []
        return 1, sorted(keys) if isinstance(member, frozenset) else keys
    return 2, repr(member)
