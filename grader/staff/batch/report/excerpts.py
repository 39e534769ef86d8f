"""Picks the lines of a submission that a failure is about.

By pattern and not by parsing, since a submission could crash the parser.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from grader.model.records import Files
from grader.model.results import Failure

_MAX_LINES = 45
_AROUND = 6
_DEFINITION = re.compile(r"(?:async +)?(?:def|class) +(\w+)")


@dataclass(frozen=True)
class Excerpt:
    """Some lines of one file, each with its number."""

    file: str = ""
    lines: list[tuple[int, str]] = field(default_factory=list)
    blamed: int = 0  # the line that raised or was running


def excerpt(files: Files, failure: Failure, names: list[str]) -> Excerpt:
    """The definitions that the call or its check `names`, and then what those use."""
    sources = {
        file: [line[:200].decode("utf-8-sig", "replace").rstrip() for line in data.splitlines()]
        for file, data in files.items()
        if file.endswith(".py")
    }
    places = [(frame.file, frame.line) for frame in failure.frames]
    file, blamed = next((place for place in reversed(places) if place[0] in sources), ("", 0))
    wanted = [*failure.names, *called(failure), *names]
    for candidate in [file] if file else sources:
        lines = sources[candidate]
        numbers = _definitions(lines, wanted)[:_MAX_LINES]
        if blamed and blamed not in numbers:
            numbers = list(range(max(1, blamed - _AROUND), min(len(lines), blamed + _AROUND) + 1))
        if numbers:
            return Excerpt(candidate, [(n, lines[n - 1]) for n in numbers], blamed)
    for candidate, lines in sources.items():
        return Excerpt(candidate, list(enumerate(lines[: 2 * _AROUND], 1)))
    return Excerpt()


def called(failure: Failure) -> list[str]:
    """The functions in the line that failed, outermost first."""
    return re.findall(r"(\w+)\(", failure.call.rpartition("\n")[2])


def _definitions(lines: list[str], wanted: list[str]) -> list[int]:
    """The numbers of the lines that define the `wanted` names, and then what those call."""
    blocks: dict[str, list[int]] = {}
    block: list[int] = []
    for number, line in enumerate(lines, 1):
        found = _DEFINITION.match(line)
        if found:
            block = blocks[found[1]] = []
        elif re.match(r"[^\s#)]", line):
            block = []
        block.append(number)
    numbers: list[int] = []
    queue = list(wanted)
    for name in queue:
        block = blocks.pop(name, [])[: 2 * _MAX_LINES]
        if block and len(numbers) < _MAX_LINES:
            while not lines[block[-1] - 1] or lines[block[-1] - 1].startswith("#"):
                block.pop()
            numbers += block
            queue += re.findall(r"(\w+)\(", " ".join(lines[number - 1] for number in block))
    return numbers
