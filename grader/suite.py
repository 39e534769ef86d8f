"""An assignment as staff specify it, and as it is built: all that grading needs, as plain data."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from grader import records
from grader.errors import Mistake
from grader.records import Files
from grader.results import StaffMark

if TYPE_CHECKING:
    from grader.checks.base import Check

FORMAT = 1


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 512
    """Memory for the student's code."""
    import_seconds: float = 5
    """CPU seconds for importing the student's files."""
    total_seconds: float = 480
    """Seconds by the clock for a whole submission."""


@dataclass(frozen=True)
class LatePolicy:
    penalty: float
    """Percent of the score that is taken off for each started day or hour."""
    per: Literal["day", "hour"] = "day"
    grace_minutes: float = 0
    at_most: float = 100
    """The greatest penalty, in percent."""


@dataclass(frozen=True)
class SubmissionLimit:
    count: int
    hours: float = 24


@dataclass(frozen=True)
class Settings:
    """The top level of a spec, all but its checks."""

    title: str
    submit: list[str]
    """Files or package folders that the student hands in."""
    optional: list[str] = field(default_factory=list)
    """Files that the student may hand in."""
    support: list[str] = field(default_factory=list)
    """Patterns for further files that are taken from a submission however large they are."""
    provided: list[str] = field(default_factory=list)
    """Staff's files in the reference folder. They replace the student's copies."""
    requires: list[str] = field(default_factory=list)
    """What must exist and accept such a call: f(a, b), Class.method(a) or NAME."""
    starter: Literal["generated", "own"] = "generated"
    """With `own`, starter/NAME/ is the staff's, and is shipped as it is."""
    pictures: dict[str, str] = field(default_factory=dict)
    """An expression that draws a given value, by that value's name."""
    marked_by_staff: list[StaffMark] = field(default_factory=list)
    seed: int = 0
    """Another number draws other inputs."""
    limits: Limits = field(default_factory=Limits)
    python: str = ""
    """The version that the Gradescope autograder installs."""
    packages: list[str] = field(default_factory=list)
    """Requirements that the Gradescope autograder installs for students' code."""
    late: LatePolicy | None = None
    submission_limit: SubmissionLimit | None = None


def module_name(path: str) -> str:
    """What a file or a package folder (with its slash) is imported as; empty for a data file."""
    name = path.removesuffix(".py").removesuffix("/__init__").rstrip("/").replace("/", ".")
    is_code = path.endswith((".py", "/"))
    return name if is_code and all(part.isidentifier() for part in name.split(".")) else ""


@dataclass(frozen=True)
class Suite:
    name: str
    settings: Settings
    checks: list[Check]
    provided: Files
    staff: Files  # the assignment's folder, less its spec and its lock
    reference: Files
    starter: Files
    homes: dict[str, str]  # name -> the submitted module that has it in the reference
    staff_names: dict[str, str]  # name -> "drivers" or the provided module that has it
    prepared: dict[str, Any] = field(default_factory=dict)  # check name -> what building found

    @cached_property
    def provided_modules(self) -> list[str]:
        return [module_name(path) for path in self.provided if path.endswith(".py")]

    @cached_property
    def submitted_modules(self) -> list[str]:
        paths = self.settings.submit + self.settings.optional
        return [name for name in map(module_name, paths) if name]

    @cached_property
    def required_names(self) -> frozenset[str]:
        return frozenset(
            call.partition("(")[0].partition(".")[0].strip() for call in self.settings.requires
        )

    def dumps(self) -> str:
        return f"{json.dumps({'format': FORMAT})}\n{records.dumps(self)}\n"

    @staticmethod
    def loads(data: bytes) -> Suite:
        header, _, body = data.partition(b"\n")
        if (found := json.loads(header)["format"]) > FORMAT:
            raise Mistake(
                f"This suite has format {found}, and this grader reads up to {FORMAT}.",
                "Upgrade grader.",
            )
        suite: Suite = records.loads(body)
        return suite
