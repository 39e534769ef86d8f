"""Finds a strategy for texts like those that the tests pass, where their form is evident.

`grader new --from` uses this for a string parameter. Tests that pass "listen" and "silent"
suggest words made of those letters. Where made-up texts might be invalid, only the tests' own
values are drawn. `constants` are the strings in the solution's code, and `has_patterns` says
that the solution imports `re`.
"""

from __future__ import annotations

import re
from itertools import pairwise

_SMALL_ALPHABET = 8
_ENOUGH_NEIGHBOURS = 0.6  # of all pairs of an alphabet's letters
_LONGEST = 20
_LONGEST_CODE = 2  # such as a card or a day
_MOST_WORDS = 14
_VOWELS = set("aeiouyAEIOUY")
_SENTENCE = re.compile(r"[A-Za-z]+( [A-Za-z]+)*")


def text_strategy(
    values: list[str], constants: set[str], *, has_patterns: bool
) -> tuple[str, str] | None:
    """A strategy and what it assumes, or None if the texts have some form of their own."""
    distinct = list(dict.fromkeys(values))
    filled = [value for value in distinct if value]
    if not filled or constants.issuperset(filled):
        return f"sampled_from({distinct!r})", "one of these"
    if max(map(len, filled)) <= _LONGEST_CODE:
        return f"sampled_from({distinct!r})", "one of these"
    if _is_any_order(filled):
        return _of_alphabet(filled, distinct)
    # Such code looks for particular words or syllables, so made-up ones may mean nothing.
    is_particular = has_patterns or any(map(_is_syllable, constants))
    plain = [value for value in filled if _SENTENCE.fullmatch(value)]
    words = [value for value in plain if " " not in value]
    if len(words) > 1 and 2 * len(words) >= len(filled) and not is_particular:
        return _of_alphabet(words, [value for value in distinct if value in words or not value])
    if len(words) == len(filled):
        return f"sampled_from({distinct!r})", "one of these"
    if len(plain) > max(len(words), 1) and 3 * len(plain) >= len(filled):
        return _sentences(plain)
    return None


def _is_any_order(texts: list[str]) -> bool:
    """Whether the texts are of a few letters in any order, as Roman numerals are not."""
    alphabet = set("".join(texts))
    neighbours = {pair for text in texts for pair in pairwise(text)}
    is_free = len(neighbours) >= _ENOUGH_NEIGHBOURS * len(alphabet) ** 2
    return len(alphabet) <= _SMALL_ALPHABET and is_free


def _is_syllable(constant: str) -> bool:
    return 1 < len(constant) <= 4 and constant.isalpha() and not _VOWELS.issuperset(constant)


def _of_alphabet(texts: list[str], for_sizes: list[str]) -> tuple[str, str]:
    alphabet = "".join(dict.fromkeys("".join(texts)))
    least = min(map(len, for_sizes))
    most = max(least, min(max(map(len, for_sizes)), _LONGEST))
    sizes = f"min_size={least}, max_size={most}" if least else f"max_size={most}"
    assumed = f"{least} to {most}" if least < most else str(least)
    assumed += " of the tests' letters"
    is_distinct = most > 1 and all(len(set(text)) == len(text) for text in texts)
    has_evidence = sum(len(set(text)) > 2 for text in texts) > 2  # people type 'abc' for no reason
    is_sorted = has_evidence and all(list(text) == sorted(text) for text in texts)
    strategy = f"text({alphabet!r}, {sizes})"
    if is_distinct:
        strategy = f"lists(sampled_from({alphabet!r}), {sizes}, unique=True).map(''.join)"
        assumed += ", none twice"
    if is_sorted:
        return f"{strategy}.map(sorted).map(''.join)", f"{assumed}, sorted"
    return strategy, f"{assumed}, in any order"


def _sentences(sentences: list[str]) -> tuple[str, str] | None:
    split = [sentence.split() for sentence in sentences]
    if len(split) > 1 and len({words[0] for words in split}) == 1:  # they follow a template
        return None
    vocabulary = list(dict.fromkeys(word for words in split for word in words))[:_MOST_WORDS]
    least, most = min(map(len, split)), min(max(map(len, split)), 8)
    sizes = f"min_size={least}, max_size={max(least, most)}"
    is_distinct = all(len(set(words)) == len(words) for words in split)
    sizes += ", unique=True" if is_distinct else ""
    strategy = f"lists(sampled_from({vocabulary!r}), {sizes}).map(' '.join)"
    assumed = "the tests' words, with one space between them"
    return strategy, assumed + (", none twice" if is_distinct else "")
