"""What is known about a class before its download is read, which helps to recognise the layout.

The *download* is the folder or zip of all submissions, and its *layout* is how the files are named,
as by Canvas or Moodle. `grader batch` gives these hints to each platform's reader.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from grader.model.materials import SubmissionLimit

# The layouts of no platform: a file or folder for each student, and a single student's work.
PLAIN, ONE_STUDENT = "plain", "one-student"


@dataclass(frozen=True)
class Hints:
    """What the spec, the roster and the options say about a download."""

    wanted: list[str]  # the files that each student must hand in
    # The spec's limit on how often a student may hand in.
    limit: SubmissionLimit | None
    enrolled: set[str]  # the IDs on the roster
    layout: str  # the value of --layout, if given

    @cached_property
    def top_names(self) -> set[str]:
        """The names at the top level of a correctly arranged submission."""
        return {path.partition("/")[0] for path in self.wanted}
