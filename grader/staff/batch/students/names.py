"""Compares names and IDs, however they are written."""

from __future__ import annotations

import re
import unicodedata


def spellings(name: str) -> list[str]:
    """Every rotation of a name's words, run together, so that "Lee, Ann" matches "Ann Lee".

    The first item has the words in their written order.
    """
    words = words_of(name)
    return ["".join(words[cut:] + words[:cut]) for cut in range(len(words))] or [""]


def is_same_name(one: str, other: str) -> bool:
    """Whether two names differ only in order, in punctuation, or by extra words in one name."""
    fewer, more = sorted((set(words_of(one)), set(words_of(other))), key=len)
    return fewer <= more or not set(spellings(one)).isdisjoint(spellings(other))


def have_a_word_in_common(one: str, other: str) -> bool:
    """Whether a word of one name is anywhere in the other: Canvas runs the words together."""
    return any(word in spellings(other)[0] for word in words_of(one) if len(word) > 1) or (
        is_same_name(one, other)
    )


def folded(text: str) -> str:
    """Normalises a text's letter case, spacing and Unicode form, for comparison."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words_of(name: str) -> list[str]:
    """The words of a name, in lower case and without punctuation."""
    return re.findall(r"[^\W_]+", folded(name))
