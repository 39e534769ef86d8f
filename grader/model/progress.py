"""Shows on a terminal what a command is doing, and how far it is.

There is one status line on standard error, such as `Recording 3/8: Sorts`. Work within other work
adds to that line. The line is erased when the work ends, also by an error, and nothing else may be
printed until then. It needs no thread and no escape code, so it works in any console.

Loop over `in_turn` or `as_done` directly. In a variable, the generator would outlast an error.
"""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_LOGGED_FROM = 100  # items; fewer are over before a log's reader wonders
_ESTIMATED_FROM = 5  # seconds of work, after which the time that is left is estimated
_USUAL_COLUMNS = 80
_MOST_UPDATES = 500  # for one piece of work, so that a slow terminal can't hold the work up

parts: dict[object, str] = {}
"""What the status line says, the outermost work first."""
is_silenced = False
"""Set in a process that leaves the terminal to another process."""


@contextlib.contextmanager
def doing(text: str) -> Iterator[Callable[[str], None]]:
    """Shows the text for the time of this block, and gives a function that changes the text."""

    def show(text: str) -> None:
        parts[show] = text
        redraw()

    try:
        show(text)
        yield show
    finally:
        del parts[show]
        redraw()


def in_turn(
    label: str, items: Collection[Item], name: Callable[[Item], str] | None = None
) -> Iterator[Item]:
    """Yields the items, and shows the number and the name of the item that is being worked on."""
    with doing(label) as show:
        for number, item in enumerate(items, 1):
            if number % (len(items) // _MOST_UPDATES + 1) == 0:
                show(f"{label} {number}/{len(items)}" + (f": {name(item)}" if name else ""))
            yield item


def as_done(
    label: str, answers: Iterable[Item], count: int, *, logged: bool = False
) -> Iterator[Item]:
    """Yields the answers that other processes give, and shows how many of `count` have come.

    Without a terminal, `logged` prints a line for each quarter of a long run.
    """
    start = time.monotonic()
    with doing(f"{label} 0/{count}") as show:
        for done, answer in enumerate(answers, 1):
            if done % (count // _MOST_UPDATES + 1) == 0:
                seconds = time.monotonic() - start
                left = f", about {seconds * (count - done) / done:.0f} s left"
                show(f"{label} {done}/{count}{left if seconds > _ESTIMATED_FROM else ''}")
            if logged and count >= _LOGGED_FROM and done % (count // 4) == 0 and not _columns():
                print(f"{label}: {done}/{count}", file=sys.stderr, flush=True)
            yield answer


def redraw() -> None:
    """Writes over the whole line, and leaves the cursor at its start."""
    if not is_silenced and (columns := _columns()):
        # A character is never wider than its UTF-8 has bytes, so this text can't wrap.
        text = "".join(filter(str.isprintable, " > ".join(parts.values()))).encode()[: columns - 1]
        sys.stderr.write(f"\r{' ' * (columns - 1)}\r{text.decode(errors='ignore')}\r")
        sys.stderr.flush()


def _columns() -> int:
    """The width of the terminal. 0 if standard error is none, as in a pipe or an editor's shell."""
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_COLUMNS
    except (AttributeError, OSError, ValueError):
        return 0
