"""What is known of a class before its download is read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from grader.model.materials import SubmissionLimit

PLAIN, ONE_STUDENT = "plain", "one-student"


@dataclass(frozen=True)
class Hints:
    """What the spec, the roster and the options say about a download."""

    wanted: list[str]  # what each student hands in
    limit: SubmissionLimit | None
    enrolled: set[str]  # the IDs on the roster
    layout: str  # empty unless staff have named it

    @cached_property
    def top_names(self) -> set[str]:
        """What lies at the top of a submission that is as the handout asks."""
        return {path.partition("/")[0] for path in self.wanted}
