"""An assignment's settings and files: all of it but the checks.

A field's `metadata` has the bounds (`ge` and `le`) that Pydantic enforces when a spec is read.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal

from grader.model.records import Files, stored
from grader.model.results import StaffMark

_LIBRARIES = ("matplotlib", "numpy", "otter", "pandas", "scipy", "seaborn", "sklearn", "torch")


@stored("limits")
@dataclass(frozen=True)
class Limits:
    """What one submission may use."""

    memory_mb: int = field(default=512, metadata={"ge": 64, "le": 1_000_000})
    """The memory that the student's code may use, in megabytes."""
    import_seconds: float = field(default=5, metadata={"ge": 0.01, "le": 600})
    """The CPU seconds that importing the student's files may take."""
    total_seconds: float = field(default=480, metadata={"ge": 1, "le": 100_000})
    """The seconds, by the clock, that grading one whole submission may take."""


@stored("late policy")
@dataclass(frozen=True)
class LatePolicy:
    """What late work loses."""

    penalty: float = field(metadata={"ge": 0, "le": 100})
    """The percentage of the automatic score that is taken off for each day or hour that has begun
    since the due date."""
    per: Literal["day", "hour"] = "day"
    """Whether the penalty is charged for each `day` or for each `hour`."""
    grace_minutes: float = field(default=0, metadata={"ge": 0, "le": 1_000_000})
    """How many minutes late work may be without a penalty. After that, lateness counts from the due
    date."""
    at_most: float = field(default=100, metadata={"ge": 0, "le": 100})
    """The greatest total penalty, as a percentage."""


@stored("submission limit")
@dataclass(frozen=True)
class SubmissionLimit:
    """How many submissions are graded within some hours."""

    count: int = field(metadata={"ge": 1, "le": 1_000_000})
    """How many of a student's submissions are graded within `hours`."""
    hours: float = field(default=24, metadata={"ge": 0.01, "le": 1_000_000})
    """The length, in hours, of the period in which submissions are counted."""


@stored("settings")
@dataclass(frozen=True)
class Settings:
    """The top level of a spec, all but its checks."""

    title: str
    """The assignment's title, which is shown on every report."""
    submit: list[str]
    """The files, notebooks or package folders that a student hands in. A missing file fails only
    the checks that need it."""
    optional: list[str] = field(default_factory=list)
    """Further files that a student may hand in, but need not. With `starter: own`, a submission
    without any notebook is graded with the starter's copy of a notebook that is listed here."""
    support: list[str] = field(default_factory=list)
    """Patterns, such as `"*.txt"`, for data files that are always taken from a submission and from
    the reference, however large they are."""
    provided: list[str] = field(default_factory=list)
    """Files or folders in `reference/NAME/` that students are given. Grading uses your copies, even
    if a student has changed them."""
    requires: list[str] = field(default_factory=list)
    """The functions, classes and variables that a submission must define, such as `area(width,
    height)`, `Stack.push(item)` or `LIMIT`. Students may rename a parameter, unless it is written
    as `name=default`."""
    starter: Literal["generated", "own"] = "generated"
    """With `generated`, the starter files are made from the reference. With `own`, you write
    `starter/NAME/` yourself, and the kit ships that folder unchanged."""
    pictures: dict[str, str] = field(default_factory=dict)
    """How a failure's report draws an input as text. Each entry is a name from `given` with an
    expression, such as `maze: draw(maze)`."""
    marked_by_staff: list[StaffMark] = field(default_factory=list)
    """The items that staff mark by hand, such as design or a written answer. Their points are kept
    out of the automatic score."""
    seed: int = 0
    """The seed from which inputs are generated. Change the number to get different inputs."""
    limits: Limits = field(default_factory=Limits)
    """The memory and the time that one submission may use."""
    python: str = ""
    """The version of Python that the Gradescope autograder installs, such as `3.12`."""
    packages: list[str] = field(default_factory=list)
    """The libraries that students' code may import, written as for pip: `numpy==2.2.6`. The
    Gradescope autograder installs them."""
    late: LatePolicy | None = None
    """The penalty for work that is handed in after the due date."""
    submission_limit: SubmissionLimit | None = None
    """How often a student's work is graded on Gradescope."""
    before_each_cell: str = ""
    """Python code that grading runs before every cell of a notebook, for example to seed random
    numbers."""


def python_file(path: str) -> str:
    """The name of the file that holds a notebook's code. Any other path comes back as it is."""
    if not path.endswith(".ipynb"):
        return path
    folder, slash, name = path.removesuffix(".ipynb").rpartition("/")
    name = re.sub(r"\W", "_", name)
    if not name.isidentifier() or name in sys.stdlib_module_names or name in _LIBRARIES:
        name = f"notebook_{name}"  # or `import pandas` in pandas.ipynb would find the notebook
    return f"{folder}{slash}{name}.py"


def module_name(path: str) -> str:
    """What a file or a package folder (with its slash) is imported as; empty for a data file."""
    path = python_file(path)
    name = path.removesuffix(".py").removesuffix("/__init__").rstrip("/").replace("/", ".")
    is_code = path.endswith((".py", "/"))
    return name if is_code and all(part.isidentifier() for part in name.split(".")) else ""


def required_name(call: str) -> str:
    """The top-level name in an entry of `requires`, as `Stack` of `Stack.push(item)`."""
    return call.partition("(")[0].partition(".")[0].strip()


@dataclass(frozen=True, kw_only=True)
class Materials:
    """What a session needs of an assignment in order to run a submission."""

    name: str
    settings: Settings
    provided: Files
    staff: Files  # the assignment's folder, less its spec and its lock
    reference: Files = field(default_factory=dict)
    starter: Files = field(default_factory=dict)
    module_of: dict[str, str] = field(default_factory=dict)  # each name of the reference's
    staff_names: dict[str, str] = field(default_factory=dict)  # name -> drivers or provided module
    scripts: list[str] = field(default_factory=list)  # submitted files that run as programs
    student_test_files: list[str] = field(default_factory=list)
    variable_scripts: list[str] = field(default_factory=list)  # graded up to an error
    # For a notebook's module, the labels of the reference's cells, in order.
    landmarks: dict[str, list[list[str]]] = field(default_factory=dict)
    starter_cells: Files = field(default_factory=dict)  # the starter's notebooks, as Python

    @cached_property
    def asked(self) -> list[str]:
        """The files and folders that students must or may hand in."""
        return self.settings.submit + self.settings.optional

    def code_file(self, path: str) -> str:
        """Like `python_file`, but `lab.ipynb` leaves the name `lab.py` to a real file."""
        file = python_file(path)
        is_taken = file != path and file in (*self.asked, *self.provided)
        return f"{file.removesuffix('.py')}_notebook.py" if is_taken else file

    @cached_property
    def starter_code(self) -> Files:
        """The starter's Python files, with one for each of its notebooks."""
        modules = {name: data for name, data in self.starter.items() if name.endswith(".py")}
        return modules | self.starter_cells

    @cached_property
    def notebooks(self) -> dict[str, str]:
        """The notebooks that are handed in, by the Python file that holds the code of each."""
        return {self.code_file(path): path for path in self.asked if path.endswith(".ipynb")}

    @cached_property
    def provided_modules(self) -> list[str]:
        """The names under which the provided files are imported."""
        return [module_name(path) for path in self.provided if path.endswith(".py")]

    @cached_property
    def submitted_modules(self) -> list[str]:
        """The names under which the files that are handed in are imported."""
        return [name for name in map(module_name, map(self.code_file, self.asked)) if name]

    @cached_property
    def required_names(self) -> frozenset[str]:
        """The top-level names in `requires`."""
        return frozenset(map(required_name, self.settings.requires))

    def without_checks(self) -> Materials:
        """These materials alone, also of a suite."""
        return Materials(**{each.name: getattr(self, each.name) for each in fields(Materials)})
