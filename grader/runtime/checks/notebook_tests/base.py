"""`NotebookTest`, the base class of the `test_cell`, `test_function` and `doctest` checks.

These kinds run staff's test code in the sandbox, in the process that has run the student's
notebook, so the test sees the notebook's variables. A subclass names the `worker_function` that
runs its tests, and judges the replies. Its first `transcript_keys` entry is the key with the tests.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.model.records import stored
from grader.model.results import Failure, fingerprint
from grader.runtime.checks.base import Check
from grader.runtime.sandbox.job import Job
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf
from grader.runtime.session.session import Session
from grader.wire.protocol import Entry

# The reply to one test: its value as text, or its exception with the test's line and the
# traceback's last line (`last_words`). `OBSERVED` adds fields such as what was printed.
REPLY = OneOf(
    {"value": str, **OBSERVED}, {"error": ERROR, "line": int, "last_words": str, **OBSERVED}
)


@stored("notebook test subject")
@dataclass(frozen=True)
class Subject:
    """What a test is about, as building found: the notebook's module, and names from it."""

    module: str
    names: list[str]  # of the notebook's, that the test mentions
    allows_stderr: bool = False
    is_seeded: bool = False  # if false, the test draws on from where the notebook stopped


@dataclass(frozen=True, kw_only=True)
class NotebookTest(Check):
    """A check whose code runs in the notebook's process. With several tests, all must pass."""

    worker_function: ClassVar[Entry]

    notebook: str = ""
    """The notebook to test. It is needed only if students hand in several notebooks."""
    setup: list[str] = field(default_factory=list)
    """Code that runs before the test and is not judged. Each entry is written in the same form as
    the test."""
    files: list[str] = field(default_factory=list)
    """The files in the assignment's folder that the test reads. A check with such files is left out
    of the kit."""

    @property
    def tests(self) -> list[str]:
        """The text of each test."""
        written = getattr(self, self.transcript_keys[0])
        return [written] if isinstance(written, str) else written

    def prepare(self, inputs: list[str], reference: Session) -> Subject:
        materials = reference.materials
        known = list(materials.notebooks.values())
        fitting = [name for name in known if self.notebook in ("", name)]
        if len(fitting) != 1:
            fix = f"Set `notebook` to one of: {', '.join(known)}." if known else "List one."
            raise Mistake("This check needs one notebook of those under `submit`.", fix)
        for name in self.files:
            if name not in materials.staff:
                cause = f"There is no {name} in the assignment's folder."
                raise Mistake(cause, "Put it there.", key=("files",))
        # Find the notebook's names that the tests mention. Imported names, such as `np`, and
        # builtins are not the student's work, so they are left out.
        file = materials.code_file(fitting[0])
        borrowed = _bound_by_imports(materials.reference[file])
        words = set(re.findall(r"(?<![\w.])\w+", " ".join(self.tests)))
        names = (words & materials.module_of.keys()) - borrowed - vars(builtins).keys()
        return Subject(module_name(file), sorted(names), is_seeded=True)

    def names(self, prepared: Subject) -> list[str]:
        return prepared.names

    def asked_names(self) -> list[str]:
        """Every word of the tests, since a test may name a variable in a parameter or a string."""
        code = " ".join(str(getattr(self, key)) for key in self.transcript_keys)
        return re.findall(r"(?<![\w.])\w+", code)

    def for_kit(self, prepared: Subject) -> Check | None:
        return None if self.files else super().for_kit(prepared)

    def sent(self, test: str) -> Any:
        """What the sandbox gets of a test."""
        return test

    @contextlib.contextmanager
    def started(self, subject: Subject, session: Session) -> Iterator[Job]:
        """A job whose next lines are its replies to the tests."""
        session.require_module(subject.module)
        arguments = {
            "module": subject.module,
            "setup": [self.sent(test) for test in self.setup],
            "tests": [self.sent(test) for test in self.tests],
        }
        prelude = session.materials.settings.before_each_cell
        arguments["seeding"] = [self.name, prelude] if subject.is_seeded else []
        extra = {name: session.materials.staff[name] for name in self.files}
        with session.lease(
            self.worker_function,
            arguments,
            self.timeout,
            names=[subject.module],
            files={**session.files, **extra} if extra else None,
        ) as job:
            yield job


@functools.cache  # each check of a notebook asks
def _bound_by_imports(source: bytes) -> set[str]:
    aliases = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.alias)]
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}


def raised_failure(reply: dict[str, Any], code: str, session: Session) -> Failure:
    """Words the exception with which this code of a test ended."""
    error = reply["error"]
    if error["names"][0] == "AssertionError" and not error["frames"]:
        # An assertion doesn't say what the values were, so only equal code counts as equal.
        sources = [data for path, data in session.files.items() if path.endswith(".py")]
        detail = strip_addresses(error["text"])
        failure = Failure("The test failed.", detail=detail, whole_result=fingerprint(sources))
    else:
        failure = session.explain.raised(error, "Your code" if error["frames"] else "The test")
    return session.explain.observed(replace(failure, call=code.strip()), reply)
