"""Recognises comments and tags that were probably meant as marks, such as `# SOLUTION (2 pts)`.

A *mark*, such as `# BEGIN SOLUTION`, keeps an answer out of the starter. A misspelt mark would
hide nothing, and the answer would reach students. So the starter's code asks this module about
each remaining line and cell tag, and refuses a near miss such as `# begin soluton`.
"""

from __future__ import annotations

import re
from difflib import get_close_matches

TAGS = ("solution", "keep", "staff")
_WORDS = (*TAGS, "answer", "hidden", "test", "begin", "start", "end")
_SUBJECT = r"(solution|answer|hidden( test)?|mark scheme)"
_EDGE = re.compile(
    rf"(?P<before>begin|start|end) (of )?(the )?{_SUBJECT}( \w+){{0,2}}"
    rf"|{_SUBJECT} (?P<after>begin|start|end)( here)?"
)
_LABEL = re.compile(r"(model |sample )?(solution|answer)( no prompt)?|hidden test")
_IN_CAPITALS = re.compile(r"\W*(SOLUTION|HIDDEN)")


def near_mark(line: str, *, is_code: bool) -> str:
    """What a line seems to mark: `begin` or `end` of a secret part, its own `line`, or nothing.

    In code only comments count. In text, so does a line that starts like `**Answer:**`.
    """
    for remark in re.split(r"#+|<!--", line)[1 if is_code else 0 :]:
        opening = re.split(r"[:(\[\d]| - ", re.sub(r"^[\W\d]+", "", remark))[0]
        words = " ".join(_corrected(opening))
        if edge := _EDGE.fullmatch(words):
            return "end" if "end" in (edge["before"], edge["after"]) else "begin"
        if _LABEL.fullmatch(words) or _IN_CAPITALS.match(remark):
            return "line"
    return ""


def is_near_tag(tag: str) -> bool:
    """Whether a tag is like `Solution` or `hidden-tests`."""
    return not {*TAGS, "hidden"}.isdisjoint(_corrected(tag)) or _corrected(tag) == ["answer"]


def _corrected(text: str) -> list[str]:
    """The words in lower case, with plurals and typing errors of the marks' words corrected."""
    return [
        (get_close_matches(word, [w for w in _WORDS if w[0] == word[0]], 1, 0.8) or [word])[0]
        for word in re.findall(r"[a-z]+", text.lower())
    ]
