"""The `match` key: which parts of a text count, and when two numbers in texts are the same.

A check's `match` is "exact" (whole lines, see `lines.py`), "words" or "numbers". Under "words",
`Total: 5` equals `total 5.0`. Under "numbers", it also equals `The sum is 5`. `lines.py` uses
`Matching` to split both texts into *items* (words and numbers), and to find the first that differs.
`wanted` is always from the reference's text, and `found` is from the student's.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Literal, NamedTuple

from grader.runtime.compare.tolerance import Tolerance

Match = Literal["exact", "words", "numbers"]

# The hyphen of `1-5`, of `Item-5` and of a rule like `----5` is no minus sign.
_MINUS = r"(?<![^\W_])(?<!\D-)[-\u2212][$€£]?"
_FRACTION = r"\.\d+"
_EXPONENT = r"(?:[eE][-+]\d+)?"
_WORD = r"[^\W\d_]+(?:['\u2019][^\W\d_]+)*"
# The part of a number before the point: plain digits, or also groups of three, as in `1,000`.
_PLAIN = r"\d+"
_GROUPED = r"(?<![\d,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)|\d+"
_SLACK = 1 + 1e-9  # as floats, 3.34 and 3.33 are a little more than 0.01 apart


def _number_pattern(whole: str) -> str:
    """A pattern for a number such as `-$3.50`, `.5` or `1e-07`, given that for its whole part."""
    return rf"(?:{_MINUS})?(?:(?:{whole})(?:{_FRACTION})?|(?<![\w.]){_FRACTION}){_EXPONENT}"


class Item(NamedTuple):
    """A word or a number of a text."""

    text: str
    is_number: bool


class Matching(NamedTuple):
    """How a student's text is compared with the reference's."""

    match: Match = "exact"
    tolerance: Tolerance | None = None

    def items(self, text: str, has_thousands: bool = False, most: int | None = None) -> list[Item]:
        """The first words and numbers that count. With `has_thousands`, `1,000` is one number."""
        pattern = f"({_number_pattern(_GROUPED if has_thousands else _PLAIN)})"
        if self.match != "numbers":
            pattern += f"|{_WORD}"
        found = re.finditer(pattern, unicodedata.normalize("NFC", text))
        return [Item(each[0], bool(each[1])) for each in islice(found, most)]

    def is_same(self, wanted: Item, found: Item, noisy: float = 0) -> bool:
        """Whether two items are the same. A number below `noisy` stands for zero."""
        if wanted.text == found.text:
            return True
        if wanted.is_number and found.is_number:
            return self._is_same_number(wanted.text, found.text, noisy)
        return _plain_word(wanted.text) == _plain_word(found.text)

    def first_difference(
        self, right: Sequence[str], got: str, noisy: float = 0
    ) -> tuple[int, Item | None, Item | None] | None:
        """The place of the first item that is in none of the `right` texts, and the two items.

        Only the writer knows whether `1,000` is one number or two, so each reading is tried.
        """
        differences = []
        # `in_right` and `in_got` say whether commas are read as thousands separators in each text.
        for in_right in (False, True):
            choices = [self.items(text, in_right) for text in right]
            for in_got in (False, True):
                found = self.items(got, in_got, most=len(choices[0]) + 1)
                difference = self._difference(choices, found, noisy)
                if difference is None:
                    return None
                differences.append(difference)
        # Every reading differs, so report the reading that matched for longest.
        return max(differences, key=lambda difference: difference[0])

    def is_within_tolerance(self, wanted: str, found: str) -> bool:
        """Whether two lines differ only in numbers that the tolerance allows, and their padding."""
        if not self.tolerance:
            return False
        number = re.compile(_number_pattern(_PLAIN))
        around = [[part.strip(" ") for part in number.split(line)] for line in (wanted, found)]
        pairs = zip(number.findall(wanted), number.findall(found), strict=False)
        differing = [(one, other) for one, other in pairs if one != other]
        is_close = all(self._is_same_number(one, other, 0) for one, other in differing)
        return around[0] == around[1] and bool(differing) and is_close

    def _difference(
        self, choices: list[list[Item]], found: list[Item], noisy: float
    ) -> tuple[int, Item | None, Item | None] | None:
        """The first place where `found` fits none of the `choices`, the items of the right
        texts.
        """
        choices = [items for items in choices if len(items) == len(choices[0])]
        for place, (wanted, item) in enumerate(zip_longest(choices[0], found)):
            is_paired = wanted is not None and item is not None
            if not (is_paired and any(self.is_same(one[place], item, noisy) for one in choices)):
                return place, wanted, item
        return None

    def _is_same_number(self, wanted: str, found: str, noisy: float) -> bool:
        wanted, found = (re.sub("[,$€£]", "", n).replace("\u2212", "-") for n in (wanted, found))
        one, other = float(wanted), float(found)
        is_exact = not self.tolerance and wanted.lstrip("-").isdigit()
        if math.isinf(one) or (is_exact and found.lstrip("-").isdigit()):
            # Compare the digits too, since a float would lose the last digits of a long integer.
            return one == other and wanted.lstrip("-0") == found.lstrip("-0")
        tolerance = self.tolerance or Tolerance()
        absolute = max(tolerance.absolute * _SLACK, noisy)
        return math.isclose(one, other, rel_tol=tolerance.relative, abs_tol=absolute)


EXACT = Matching()


def _plain_word(word: str) -> str:
    """A word in lower case and without apostrophes, so that `Don't` equals `dont`."""
    return word.casefold().replace("'", "").replace("\u2019", "")
