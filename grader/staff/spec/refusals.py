"""Collects an assignment's mistakes, so that one run can report all of them.

Reading and building do each independent step inside `refusals.noting(...)`. A Mistake then ends
only that step, and `raise_all` reports every noted Mistake at the end.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator

from grader.model.errors import Mistake


class Refusals(list[Mistake]):
    """The mistakes that have been found so far."""

    @contextlib.contextmanager
    def noting(self, place: Callable[[Mistake], Mistake] = lambda same: same) -> Iterator[None]:
        """Notes the mistakes that the block raises. `place` gives each its file and line."""
        try:
            yield
        except Mistake as raised:
            self.extend(map(place, raised.all()))

    def raise_all(self) -> None:
        """Raises the mistake on the earliest line, with the others, if any were noted."""
        distinct = {(each.place, each.key, each.cause): each for each in self}
        for mistake in self:
            mistake.others = []
        if distinct:
            first, *others = sorted(distinct.values(), key=_line)
            first.others = others
            raise first from None


def _line(mistake: Mistake) -> int:
    found = re.search(r"\.yaml:(\d+)$", mistake.place)
    return int(found[1]) if found else 0
