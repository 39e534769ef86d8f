"""How far rounding may lead a right answer from each float of the reference's reply.

Building runs *nudged* variants of the reference, in which each float operation is off in its last
place, and stores how far they moved each float. If 0.0 moved to 1e-17, then a student's tiny number
is accepted for that 0.0. A reply may have very many floats, so the distances that are allowed are
worked out only when an answer needs them.
"""

from __future__ import annotations

import cmath
from dataclasses import dataclass, field
from functools import cached_property

from grader.model.records import stored
from grader.wire.codecs.floats import unpacked

DEFAULT_TOLERANCE = 1e-9
# Two nudged runs show only a little of the possible error, so a student's float may be off by this
# many times the distance that nudging moved the reference's float.
_FACTOR = 10_000
# A float no larger than this many times the distance it moved is a zero plus rounding error.
_ALL_NOISE_FACTOR = 100
# No distance is more than this many times the largest move that counts as noise.
_CEILING_FACTOR = 10
# With this many near-zero floats in a reply, assume that the nudges missed some others.
_MANY_ZEROS = 16


@stored("noise")
@dataclass(frozen=True)
class Noise:
    """The floats of one reply, and how each variant moved them, packed as `wire/` packs floats."""

    floats: str = ""
    moves: list[str] = field(default_factory=list)
    # The largest move that counts as noise. A larger move means that the code took another branch.
    most: float = 0

    def explains(self, expected: float, got: complex) -> bool:
        """Whether rounding may lead right code from the reference's float to this number."""

        def is_within(distance: float) -> bool:
            return cmath.isclose(expected, got, rel_tol=0, abs_tol=distance)

        is_near = is_within(_CEILING_FACTOR * self.most)
        return is_near and is_within(self.distances.get(repr(expected), 0))

    @cached_property
    def distances(self) -> dict[str, float]:
        """By a float's repr, the distance that is allowed, if that exceeds the default."""
        floats, found, zeros = unpacked(self.floats), dict[str, float](), []
        for moves in self.moves:
            for value, move in zip(floats, map(abs, unpacked(moves)), strict=True):
                if not 0 < move <= self.most:
                    continue
                size, distance = abs(value), min(_FACTOR * move, _CEILING_FACTOR * self.most)
                # A relative tolerance is useless near zero, so its figure serves as a distance.
                if size <= _ALL_NOISE_FACTOR * move:
                    distance = max(distance, DEFAULT_TOLERANCE)
                    zeros.append(size)
                is_needed = distance > DEFAULT_TOLERANCE * size
                if is_needed and distance > found.get(text := repr(value), 0):
                    found[text] = distance
        # Among many near-zero floats, some will not have moved because their nudges cancelled out.
        # Give the same allowance to every nonzero float that is as small.
        level = max(zeros) if len(zeros) >= _MANY_ZEROS else 0
        return {repr(each): DEFAULT_TOLERANCE for each in floats if 0 < abs(each) <= level} | found
