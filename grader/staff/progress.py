"""Shows on standard error how far some long work has come."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_REDRAW_SECONDS = 0.1
_LOGGED_FROM = 100  # items; fewer are over before a log's reader wonders


def with_progress(
    items: Iterable[Item], count: int, label: str, *, logged: bool = False
) -> Iterator[Item]:
    """Yields the items, of which there are `count`, and on a terminal draws a bar meanwhile.

    Elsewhere it is silent, or if `logged` prints a line for each quarter of a long run.
    """
    if sys.stderr.isatty():
        return _with_bar(items, count, label)
    if logged and count >= _LOGGED_FROM:
        return _with_lines(items, count, label)
    return iter(items)


def _with_bar(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # its thread could hold a lock when a worker is forked
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with progress:
        bar = progress.add_task(label, total=count)
        last_drawn = 0.0
        for done, item in enumerate(items, 1):
            if progress.get_time() > last_drawn + _REDRAW_SECONDS:
                progress.update(bar, completed=done, refresh=True)
                last_drawn = progress.get_time()
            yield item


def _with_lines(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        if done % (count // 4) == 0:
            print(f"{label}: {done}/{count}", file=sys.stderr, flush=True)
        yield item
