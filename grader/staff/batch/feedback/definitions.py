"""Finds the functions and classes in a student's source file.

It uses regular expressions, because a hostile file could crash Python's parser. No score depends on
the result.

Feedback pages and the class report use this to show the function that a failure is about. A
definition ends where the indentation returns to that of its header.
"""

from __future__ import annotations

import re
from typing import NamedTuple

# The groups are the indentation, the keyword and the name.
_HEADER = re.compile(r"([ \t]*)(?:async +)?(def|class) +(\w+)")
_CALLED = re.compile(r"\b(\w+)\(")
# Definitions that are nested more deeply than this are not listed.
_MAX_DEPTH = 3


class Definition(NamedTuple):
    """A function, a method or a class."""

    name: str
    is_function: bool
    lines: range  # line numbers, counted from 1


def source_lines(data: bytes) -> list[str]:
    """A file's lines, divided as Python numbers them."""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n")


def definitions(lines: list[str]) -> list[Definition]:
    """Each definition, from its header to its last line of code."""
    found = []
    # The definitions that are still open, each as its header's match and line number.
    enclosing: list[tuple[re.Match[str], int]] = []
    last_code = 0
    # The extra, unindented line "end" closes the definitions that are open at the end of the file.
    for number, line in enumerate([*lines, "end"], 1):
        code = line.lstrip()
        if not code or code[0] == "#":
            continue
        indent = len(line) - len(code)
        # A line that starts with `)` only ends a header of several lines.
        while enclosing and indent <= len(enclosing[-1][0][1]) and code[0] != ")":
            ended, first = enclosing.pop()
            found.append(Definition(ended[3], ended[2] == "def", range(first, last_code + 1)))
        header = _HEADER.match(line)
        if header and len(enclosing) < _MAX_DEPTH:
            enclosing.append((header, number))
        last_code = number
    return found


def names_called(code: str) -> list[str]:
    """The names that are followed by a bracket, in their order."""
    return _CALLED.findall(code)
