"""Separates what a question's prompts tell from how they are worded.

Counting, repeating the input and naming what is asked for are all wording. The rest was worked
out by the program, and a student's must tell it too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

from grader.runtime.checks.programs.askings import Asking, Values
from grader.runtime.checks.programs.dialogue import (
    ends_like_prompt,
    sentences,
    token_value,
    tokens,
)

_FEW_WORDINGS = 4
_BLANK = ""  # stands in the place of a token that only counts or repeats the input

_Tokens = tuple[str, ...]


class Wordings:
    """The different texts with which one question is asked."""

    def __init__(self, askings: list[Asking]) -> None:
        texts = [asking.turn.possible_prompt for asking in askings]
        self.all_end_like_prompts = all(map(ends_like_prompt, filter(None, texts)))
        self._fillers = _fillers(askings)
        self._gives_hints = self._changes_on_asking_again(askings)
        by_subject: dict[_Tokens, list[Asking]] = defaultdict(list)
        for asking in askings:
            by_subject[self._subject(asking)].append(asking)
        # For each subject whose prompts tell something, the tokens of each different prompt.
        self._telling: dict[_Tokens, list[_Tokens]] = {}
        for subject, members in by_subject.items():
            contents = [self._content(asking) for asking in members]
            if depends_on_input(members, contents):
                self._telling[subject] = sorted(set(contents))
        self.only_asks = not self._telling and all(map(self._request, askings))

    def said(self, asking: Asking) -> list[str]:
        """The numbers, words and signs that one prompt tells."""
        contents = self._telling.get(self._subject(asking))
        return _apart_from(self._content(asking), contents) if contents else []

    def said_by_others(self, asking: Asking) -> list[list[str]]:
        """The words that other prompts tell, where there are a few, such as `low` and `high`."""
        contents = self._telling.get(self._subject(asking), [])
        if len(contents) > _FEW_WORDINGS:
            return []
        own = set(tokens(asking.turn.possible_prompt))
        sayings = (_apart_from(content, contents) for content in contents)
        return [
            words for words in sayings if all(map(str.isalpha, words)) and not own.issuperset(words)
        ]

    def _blanked(self, asking: Asking) -> list[str]:
        """The prompt's tokens, with a blank for each that only counts or repeats the input."""
        blanked = tokens(asking.turn.possible_prompt)
        for filler in self._fillers:
            blanked = filler.blanked(blanked, asking) or blanked
        return blanked

    def _content(self, asking: Asking) -> _Tokens:
        return tuple(token for token in self._blanked(asking) if token != _BLANK)

    def _request(self, asking: Asking) -> _Tokens:
        """The program's own words in the last sentence that has any. They say what to type."""
        blanked = self._blanked(asking)
        for sentence in reversed(sentences(asking.turn.possible_prompt)):
            words = tuple(filter(str.isalpha, blanked[-len(sentence) :]))
            if words:
                return words
            del blanked[-len(sentence) :]
        return ()

    def _subject(self, asking: Asking) -> _Tokens:
        """What is asked for: `Radius:` and `Side:` differ, but `Higher:` and `Lower:` don't."""
        return () if self._gives_hints else self._request(asking)

    def _changes_on_asking_again(self, askings: list[Asking]) -> bool:
        """Whether the request changes while a loop asks this question again and again."""
        requests: dict[tuple[int, int], set[_Tokens]] = defaultdict(set)
        for asking in askings:
            requests[asking.streak].add(self._request(asking))
        return any(
            asking.times_in_a_row >= 2 and len(requests[asking.streak]) > 1 for asking in askings
        )


def depends_on_input(askings: list[Asking], texts: list[str] | list[_Tokens]) -> bool:
    """Whether the askings' texts differ in a way that counting doesn't explain."""

    def is_explained_by(counts: list[int]) -> bool:
        return len(set(zip(counts, texts, strict=True))) == len(set(counts))

    return not (
        is_explained_by([asking.times_before for asking in askings])
        or is_explained_by([asking.times_in_a_row for asking in askings])
    )


def _apart_from(content: _Tokens, contents: list[_Tokens]) -> list[str]:
    """The tokens of one prompt, less those that all the prompts have equally often."""
    counts = [Counter(other) for other in contents]
    own = Counter(content)
    return [token for token in content if any(other[token] != own[token] for other in counts)]


@dataclass(frozen=True)
class _Filler:
    """A count or a piece of the input that each prompt of a question shows."""

    key: Hashable  # of `Asking.counters` if there is a `start`, and otherwise of `Asking.echoes`
    start: float | None = None
    place: int | None = None  # among the tokens, if it is always the same

    def values(self, asking: Asking) -> Values | None:
        if self.start is None:
            return asking.echoes.get(self.key)
        return [self.start + asking.counters.get(self.key, 0)]

    def places(self, prompt: list[str], asking: Asking) -> set[int]:
        """Each place at which the prompt shows it."""
        wanted = self.values(asking)
        if wanted is None:
            return set()
        shown = [token_value(token) for token in prompt]
        return {n for n in range(len(shown) + 1) if shown[n : n + len(wanted)] == wanted}

    def blanked(self, prompt: list[str], asking: Asking) -> list[str] | None:
        """The prompt with blanks in its place, or None if the prompt doesn't show it."""
        places = self.places(prompt, asking)
        if not places:
            return None
        place = self.place if self.place in places else min(places)
        length = len(self.values(asking) or [])
        return prompt[:place] + [_BLANK] * length + prompt[place + length :]


def _fillers(askings: list[Asking]) -> list[_Filler]:
    """The counts and the pieces of input that all the prompts show."""
    prompts = [tokens(asking.turn.possible_prompt) for asking in askings]
    first = askings[0]
    candidates = [_Filler(key) for key in first.echoes]
    for value in map(token_value, prompts[0]):
        if isinstance(value, float):
            candidates += [_Filler(key, value - count) for key, count in first.counters.items()]
    fillers = []
    for candidate in candidates:
        pairs = list(zip(prompts, askings, strict=True))
        if all(candidate.places(*pair) for pair in pairs):
            always = set.intersection(*(candidate.places(*pair) for pair in pairs))
            filler = replace(candidate, place=min(always, default=None))
            prompts = [filler.blanked(*pair) or [] for pair in pairs]
            fillers.append(filler)
    return fillers
