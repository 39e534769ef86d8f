"""Ranks pairs of answers by how much rare code they share.

Each fingerprint has a *weight*. The weight is 1 if at most two answers have the fingerprint, and
is lower if more have it. What is common in the class, and what staff gave out, has no weight.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress, islice
from typing import NamedTuple

from grader.model import progress
from grader.staff.similar.answers import Answer

# A fingerprint is common if more than this share of the answers have it, and more than this number.
_COMMON_SHARE, _COMMON_COUNT = 0.25, 4
# An answer is compared in full with this many others: those that share most of its rarest code.
_CANDIDATES = 8
# The search for an answer's candidates ends after this many matches, so a class takes linear time.
_MAX_MATCHES = 1500
# This weight is added to what a pair could share, so that a short match never scores highly.
_DOUBT = 8
# Answers with less weight than this, which is about eight rare statements, often match by chance.
_ENOUGH = 40
# What a line that matches to the letter adds, as a share of the line's weight.
_VERBATIM = 0.3
# What a pair could share is a geometric mean of the two answers' weights. The larger answer has
# only this part in the mean, so that padding a copy does little to hide it.
_PART_OF_LARGER = 0.1


class Pair(NamedTuple):
    """Two answers that share rare code. `first` is always of the present class."""

    first: Answer
    second: Answer
    similarity: float  # from 0 to 1
    is_too_short: bool  # an answer has too little rare code to tell copying from chance


class Ranking:
    """The comparison of a class's answers with each other, and with those of earlier classes."""

    def __init__(self, answers: list[Answer], given: set[int]) -> None:
        """`answers` has the present class first. `given` has the hashes of staff's own code."""
        self.answers = answers
        # Whether each answer has any code besides staff's.
        self._is_begun = [
            not given.issuperset(answer.structure)
            for answer in progress.in_turn("Taking fingerprints", answers)
        ]
        # For each hash, the indexes of the answers that have it.
        self._holders: dict[int, list[int]] = defaultdict(list)
        for index, answer in enumerate(progress.in_turn("Indexing", answers)):
            for key in (answer.structure | answer.wording).keys() - given:
                self._holders[key].append(index)
        with_code = sum(bool(answer.structure) for answer in answers)
        self._common = max(_COMMON_COUNT, with_code * _COMMON_SHARE)
        self._weights = {
            key: 1 / math.sqrt(max(1, len(holders) - 1))
            for key, holders in self._holders.items()
            if len(holders) <= self._common
        }
        self._structure = [self._weights.keys() & answer.structure.keys() for answer in answers]
        self._totals = list(map(self._weight, self._structure))

    def pairs(self) -> list[Pair]:
        """The pairs that share any rare code, the likeliest copy first."""
        indexes = {
            (min(index, other), max(index, other))
            for index, answer in enumerate(progress.in_turn("Finding pairs", self.answers))
            if self._is_begun[index] and not answer.earlier
            for other in self._candidates(index)
        }
        pairs = [self._pair(*both) for both in progress.in_turn("Comparing", sorted(indexes))]
        return sorted(pairs, key=lambda pair: -pair.similarity)

    def count_too_short(self) -> int:
        """How many of the present answers have so little rare code that no copy could be told."""
        totals = zip(self.answers, self._totals, strict=True)
        return sum(total < _ENOUGH for answer, total in totals if not answer.earlier)

    def identical_crowds(self) -> list[list[Answer]]:
        """The groups with identical code that are so large that their code counts as common."""
        groups: dict[tuple[str, ...], list[Answer]] = defaultdict(list)
        for answer in compress(self.answers, self._is_begun):
            groups[tuple(answer.files.values())].append(answer)
        return [group for group in groups.values() if len(group) > self._common]

    def shared(self, pair: Pair) -> set[int]:
        """The rare fingerprints and lines that both answers have."""
        first, second = (answer.structure | answer.wording for answer in pair[:2])
        return {key for key in first if key in second and key in self._weights}

    def _candidates(self, index: int) -> list[int]:
        answer = self.answers[index]
        keys = answer.structure | answer.wording
        holders = [self._holders[key] for key in keys if key in self._weights]
        matches: Counter[int] = Counter()
        room = _MAX_MATCHES
        for others in sorted((each for each in holders if len(each) > 1), key=len):
            matches.update(others)
            room -= len(others)
            if room < 0:
                break
        likeliest = (other for other, _ in matches.most_common())
        allowed = (other for other in likeliest if answer.may_pair_with(self.answers[other]))
        return list(islice(allowed, _CANDIDATES))

    def _pair(self, one: int, other: int) -> Pair:
        first, second = self.answers[one], self.answers[other]
        shared = self._weight(self._structure[one] & self._structure[other])
        # Lines that match to the letter add to the evidence, but lines that differ take none away.
        lines = first.wording.keys() & second.wording.keys() & self._weights.keys()
        verbatim = _VERBATIM * self._weight(lines)
        smaller, larger = sorted((self._totals[one], self._totals[other]))
        possible = smaller ** (1 - _PART_OF_LARGER) * larger**_PART_OF_LARGER
        similarity = (shared + verbatim) / (possible + verbatim + _DOUBT)
        return Pair(first, second, similarity, smaller < _ENOUGH)

    def _weight(self, keys: Iterable[int]) -> float:
        return math.fsum(map(self._weights.__getitem__, keys))
