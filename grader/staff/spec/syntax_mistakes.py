"""Explains a YAML syntax error, with advice for the mistakes that are common in a spec.

The spec's reader calls `explain_syntax_error` when PyYAML can't parse the file. Specs contain
Python, which often clashes with YAML: in `call: f({'a': 1})`, YAML takes the second `: ` for a new
key. PyYAML's message doesn't say that, so the cause is guessed from the error and the line.
"""

from __future__ import annotations

import re

import yaml

from grader.staff.spec.check_keys import kinds

USE_A_BLOCK = "Put the text on its own line under a `|`, as in:\n    call: |\n      f({'a': 1})"
NO_BREAK_SPACE = "YAML doesn't take a no-break space, as copied from a page, for a space."


def explain_syntax_error(error: yaml.YAMLError, text: str) -> tuple[int, str, str]:
    """The number of the line to blame, the cause and the fix."""
    lines = [*text.splitlines(), ""]
    index = min(_line_index(error, text), len(lines) - 1)
    for near in (index, max(0, index - 1)):  # the parser may report the line after it
        if re.match(r"[ -]*(\w+:)?\xa0", lines[near]):
            return near + 1, NO_BREAK_SPACE, "Use a plain one."
    return index + 1, *_cause_and_fix(error, lines[index], text)


def _line_index(error: yaml.YAMLError, text: str) -> int:
    """The index of the line where the error began. For an unclosed bracket or quote, that is the
    line that opened it, although PyYAML reports a later line.
    """
    mark = getattr(error, "problem_mark", None)
    index: int = mark.line if mark else text[: getattr(error, "position", 0)].count("\n")
    opening = getattr(error, "context_mark", None)
    if opening and re.search("flow|quoted|simple key", getattr(error, "context", "")):
        index = min(opening.line, index)
    return index


def _cause_and_fix(error: yaml.YAMLError, line: str, text: str) -> tuple[str, str]:
    problem = str(getattr(error, "problem", error))
    if "\t" in line and "'\\t'" in problem:
        return "YAML doesn't allow a tab here.", "Use spaces."
    if "mapping values are not allowed" in problem and line.count(": ") > 1:
        return "YAML reads the second `: ` here as a new key.", USE_A_BLOCK
    if line.startswith("```"):
        return "This line is Markdown, not YAML.", "Remove it."
    # A *transcript* is a Python session with `>>>` prompts. YAML reads a leading `>` as its own
    # syntax.
    if re.search(r"(^ *|: )>>>", line):
        blocks = [f"`{key}: |`" for kind in kinds().values() for key in kind.transcript_keys]
        return f"A transcript must stand under {' or '.join(blocks)}.", "Add `|`."
    if re.search(r"""(: |- )["'\[{*&!%@`]""", line):
        return f"YAML reads a leading quote, bracket or sign as its own: {problem}.", USE_A_BLOCK
    if isinstance(error, yaml.reader.ReaderError):
        cause = f"This line has the control character U+{ord(text[error.position]):04X}."
        return cause, "Remove it, and save the file as UTF-8."
    return f"This is not valid YAML: {problem}.", "Check the indentation."
