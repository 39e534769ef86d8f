"""Has the sandbox analyse a student's source code, for checks such as `forbid` and `must_use`.

The code is parsed but never run. Even parsing happens in the sandbox, since a submission could
crash Python's parser. The *answer* is the files that the spec asks for, with the student's modules
that they import. A *rule* names something to look for, such as `sorted` or `while`. `within` lists
the functions to which a check is limited.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from grader.model.materials import module_name
from grader.model.records import stored
from grader.model.results import Failed, Failure
from grader.runtime.session.replies import ERROR, OneOf, Shape, read_reply
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import asked_files
from grader.wire.protocol import Entry

_READING = {"files": [str], "uses": [(str, int, str)], "lacks": [(str, str)]}


class Reading(NamedTuple):
    """What the text of an answer shows."""

    files: list[str]  # the files that are asked for, and the student's files that those import
    uses: list[tuple[str, int, str]]  # the file, the line and the rule of each certain use
    lacks: list[tuple[str, str]]  # an entry of `within`, or "", and a rule that it can't be using


@stored("reference traits")
@dataclass(frozen=True)
class ReferenceTraits:
    """What the reference's text shows about how the checks use an answer."""

    gets_data: bool = False  # it never takes an unknown value for an instance of its own classes
    is_script: bool = True  # its top level does more than define names


def read_reference(reference: Session) -> ReferenceTraits:
    """Reads the reference, when building."""
    shape = {"gets_data": bool, "is_script": bool}
    target: Entry = "analysis.answer_text.describe_reference"
    return ReferenceTraits(**_read_in_sandbox(target, shape, reference, **_answer_files(reference)))


def read_answer(
    session: Session,
    traits: ReferenceTraits | None = None,
    rules: Sequence[str] = (),
    within: Sequence[str] = (),
    cell: str = "",
) -> Reading:
    """Finds where the answer uses the `rules`, and which rules it certainly doesn't use.

    Raises Failed for an answer that is missing, doesn't parse, or is still only the starter.
    """
    materials, traits = session.materials, traits or ReferenceTraits()
    required = materials.required_names
    reply = _read_in_sandbox(
        "analysis.answer_text.read",
        OneOf(_READING, {"unwritten": str}),
        session,
        **_answer_files(session),
        starter=list(materials.starter_code.values()),
        provided=[name for name in materials.provided if name.endswith(".py")],
        rules=list(rules),
        within=list(within),
        required=sorted(required),
        # The names that the answer is expected to define. `main` only tries the code out.
        expected=sorted(required | (materials.module_of.keys() - {"main"})),
        as_script=bool(materials.scripts or materials.notebooks)
        or (traits.is_script and not required),
        # Normally a later definition replaces an earlier definition of the same name. But a check
        # at a notebook's cell may be about the earlier definition.
        replacing=not cell,
        gets_data=traits.gets_data,
    )
    if "unwritten" in reply:
        subject = f"`{reply['unwritten']}`" if reply["unwritten"] else "Your code"
        summary = f"{subject} is missing, or is still only the starter."
        raise Failed(Failure(summary, kind="missing"))
    return Reading(**reply)


def _answer_files(session: Session) -> dict[str, Any]:
    """The submission's Python `sources`, and as `roots` the names of the answer's own files."""
    for path in filter(module_name, session.materials.settings.submit):
        session.require_file(path)
    sources = {n: data for n, data in session.submission.files.items() if n.endswith(".py")}
    asked = asked_files(sources, session.materials)
    # A student's tests may well use what the answer must not.
    tests = session.materials.student_test_files
    answer = [name for name in asked if name not in tests and not _is_test_file(name)]
    return {"sources": sources, "roots": answer or asked}


def require_parsable(file: str, session: Session) -> None:
    """Fails with the syntax error of a file of the student's, if it has one."""
    source = session.files[file]
    _read_in_sandbox(
        "analysis.answer_text.parses", {"parsed": bool}, session, file=file, source=source
    )


def _is_test_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"


def _read_in_sandbox(
    target: Entry, shape: Shape, session: Session, **arguments: Any
) -> dict[str, Any]:
    """Has source text read in the sandbox. Fails for a file that doesn't parse."""
    seconds = session.limits.import_seconds
    # With no file of the student's in reach, nothing of theirs can run and forge the reply.
    with session.lease(target, arguments, seconds, files={}) as job:
        reply = read_reply(job.line(), OneOf(shape, {"error": ERROR}))
        if "error" in reply:
            raise Failed(session.explain.raised(reply["error"], "Reading your code"))
        return reply
