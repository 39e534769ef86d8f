"""Reduces code to fingerprints that renaming, comments, layout and reordering leave unchanged.

The *shape* of a statement is its tokens, with the student's own names replaced by numbers. Both
`total = total + n` and `s = (s+x)` have the shape `0 = 0 + 1`. A *fingerprint* is the hash of a
shape, of a few tokens of a shape, or of two shapes that follow each other or share a variable.

The code is split by a regular expression and is never parsed, because a submission may have syntax
errors or may crash Python's parser.
"""

from __future__ import annotations

import functools
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

# A string without its closing quote ends with its line or file, so that matching takes linear time.
_TOKEN = re.compile(
    r"""\#.*
    | [rRbBfFuU]{0,2} (?: "{3} [\s\S]*? (?:"{3}|\Z) | '{3} [\s\S]*? (?:'{3}|\Z)
                        | " (?:\\.|[^"\\\n])* "?    | ' (?:\\.|[^'\\\n])* '? )
    | \w+ | \\?\n | [-+*/%<>=!:]= | \S""",
    re.X,
)
_STRING = re.compile(r"""(\w{0,2})['"]""")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}")
_DEFINED = re.compile(r"\b(?:def|class)[ \t]+(\w+)|\.(\w+)[ \t]*=(?!=)")
_KEYWORDS = frozenset(keyword.kwlist)
# These words can't stand between brackets, so they end the effect of a bracket that was left open.
_STARTS_STATEMENT = frozenset(("def", "class", "return", "while", "elif", "import"))
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# Formatters add and remove these tokens.
_LAYOUT = frozenset("(),")
# The length of the runs of tokens by which a statement is recognised after a part has changed.
_RUN = 5


class Statement(NamedTuple):
    """A simple statement, or the header of a compound statement. It has no comments."""

    tokens: list[str]
    lines: range  # counted from 0


def fingerprints(text: str) -> Iterator[tuple[int, range]]:
    """Yields each fingerprint of the code, with the lines of each statement that it comes from."""
    defined = {function or attribute for function, attribute in _DEFINED.findall(text)}
    # The latest statement that used each variable: its shape, the variable's number, and its lines.
    last_use: dict[str, tuple[int, int, range]] = {}
    for statement in _statements(text):
        parts, variables = _shape(statement.tokens, defined)
        shape, lines = hash(parts), statement.lines
        yield shape, lines
        for run in _runs(parts):
            yield run, lines
        if statement.tokens[0] in ("def", "class"):
            last_use.clear()  # so that the order of functions doesn't matter
        # Every statement uses the imaginary variable "", which links it to the statement before.
        # The links through real variables still hold when padding is put between two statements.
        for name, number in (("", -1), *variables.items()):
            if name in last_use:
                earlier_shape, earlier_number, earlier_lines = last_use[name]
                link = hash((earlier_shape, earlier_number, shape, number))
                yield link, earlier_lines
                yield link, lines
            last_use[name] = shape, number, lines


def written_lines(text: str) -> Iterator[tuple[int, range]]:
    """Like `fingerprints`, but for each line with its own names and comment, without its spaces."""
    yield hash((text,)), range(0)  # so that identical files are a pair even if each line is common
    for number, line in enumerate(text.split("\n")):
        if written := "".join(line.split()):
            yield hash(written), range(number, number + 1)


@functools.lru_cache(maxsize=4096)  # a class writes the same shapes again and again
def _runs(shape: tuple[str | int, ...]) -> list[int]:
    """The hash of each run of tokens in a shape, in which all of the student's names are alike."""
    tokens = tuple(part if isinstance(part, str) else "" for part in shape)
    return [hash(tokens[start : start + _RUN]) for start in range(len(tokens) - _RUN + 1)]


def _statements(text: str) -> Iterator[Statement]:
    """Splits code into statements, and leaves out docstrings."""
    tokens: list[str] = []
    line = first_line = depth = 0
    for token in _TOKEN.findall(text + "\n"):
        if token in _STARTS_STATEMENT:
            depth = 0
        if depth == 0 and token in ("\n", ";", ":"):
            if not all(map(_STRING.match, tokens)):
                yield Statement(tokens, range(first_line, line + 1))
            tokens = []
        elif token[0] not in "#\\\n":
            if not tokens:
                first_line = line
            tokens.append(token)
            depth = max(0, depth + _NESTING.get(token, 0))
        line += token.count("\n")


def _shape(tokens: list[str], defined: set[str]) -> tuple[tuple[str | int, ...], dict[str, int]]:
    """A statement's shape, and the number that each of the student's names has in the shape.

    A function or an attribute keeps its name unless the file has `defined` it, since a student
    can't rename what belongs to Python or to a library.
    """
    parts: list[str | int] = []
    variables: dict[str, int] = {}
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token.isidentifier() and token not in _KEYWORDS:
            is_fixed = (before == "." or after == "(") and token not in defined
            parts.append(token if is_fixed else variables.setdefault(token, len(variables)))
        elif string := _STRING.match(token):
            content = token[string.end() :].strip("'\"")
            is_formatted = "f" in string[1].lower()
            parts.append("'" + (_FORMAT_FIELD.sub("{}", content) if is_formatted else content))
        elif token not in _LAYOUT:
            parts.append(token)
    return tuple(parts), variables
