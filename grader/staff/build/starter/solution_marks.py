"""Takes out of a cell what its comments mark as a solution or as a hidden test."""

from __future__ import annotations

import ast
import re

from grader.model.errors import Mistake

_EDGE = re.compile(
    r"(\s*)(?:#+|=+|<!--) *(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)\b(.*)", re.IGNORECASE
)
_LINE_MARK = re.compile(r"(\s*)(\S.*?)\s*# *SOLUTION( NO PROMPT)?\s*")
_TARGET = re.compile(r"(?:return\b|[\w, .\[\]'\"]+=(?!=))")


def has_marks(text: str) -> bool:
    """Whether a cell has any such comment."""
    return any(_EDGE.fullmatch(line) or _LINE_MARK.fullmatch(line) for line in text.split("\n"))


def without_solutions(text: str, blank: str, *, is_code: bool) -> str:
    """The cell with `blank` in place of each solution."""
    kept: list[str] = []
    inside = ""
    for line in text.split("\n"):
        edge, marked = _EDGE.fullmatch(line), _LINE_MARK.fullmatch(line)
        if edge:
            indent, word, what, rest = edge[1], edge[2].upper(), edge[3].upper(), edge[4]
            if inside != ("" if word == "BEGIN" else what):
                raise Mistake(f"`{line.strip()}` has no partner.", "Pair each BEGIN with an END.")
            inside = what if word == "BEGIN" else ""
            if inside == "SOLUTION" and "NO PROMPT" not in rest:
                kept.append(indent + blank)
        elif inside:
            continue
        elif marked and is_code:
            kept += _blanked(marked[1], marked[2], marked[3], blank)
        elif marked:
            kept.append(blank)
        else:
            kept.append(line)
    if inside:
        raise Mistake(f"`BEGIN {inside}` has no partner.", "Pair each BEGIN with an END.")
    return "\n".join(kept).rstrip("\n")


def _blanked(indent: str, code: str, no_prompt: str | None, blank: str) -> list[str]:
    """What stays of a marked line. One that is part of a statement would leave the rest behind."""
    try:
        ast.parse(code)
    except SyntaxError:
        fix = "Put `# BEGIN SOLUTION` and `# END SOLUTION` around the whole statement."
        raise Mistake("`# SOLUTION` is on a part of a statement.", fix) from None
    if no_prompt:
        return []
    target = _TARGET.match(code)
    return [f"{indent}{target[0]} {blank}" if target else indent + blank]
