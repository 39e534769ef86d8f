"""Has an answer's text read in the sandbox, since a submission could crash Python's parser."""

from __future__ import annotations

from typing import Any

from grader.model.materials import module_name
from grader.model.results import Failed, Failure
from grader.runtime.session.replies import ERROR, OneOf, Shape, read_reply
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import asked_files
from grader.wire.protocol import Entry


def read_answer(
    target: Entry, shape: Shape, session: Session, within: list[str], **arguments: Any
) -> dict[str, Any]:
    """The reply of a worker's function that starts with `answer_text.read`.

    Fails for an answer that is missing, doesn't parse, or is still only the starter.
    """
    materials = session.materials
    for path in materials.settings.submit:
        if module_name(path):
            session.require_file(path)
    sources = {n: data for n, data in session.submission.files.items() if n.endswith(".py")}
    asked = asked_files(sources, materials)
    # A student's tests may well use what the answer must not.
    tests = materials.student_test_files
    answer = [name for name in asked if name not in tests and not _is_test_file(name)]
    reply = _read_in_sandbox(
        target,
        OneOf(shape, {"unwritten": str}),
        session,
        sources=sources,
        roots=answer or asked,
        starter=list(materials.starter_code.values()),
        within=within,
        required=sorted(materials.required_names),
        called=sorted({*materials.required_names, *materials.module_of}),
        provided=[name for name in materials.provided if name.endswith(".py")],
        as_script=not materials.required_names or bool(materials.scripts or materials.notebooks),
        **arguments,
    )
    if "unwritten" in reply:
        subject = f"`{reply['unwritten']}`" if reply["unwritten"] else "Your code"
        summary = f"{subject} is missing, or is still only the starter."
        raise Failed(Failure(summary, kind="missing"))
    return reply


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
    with session.call(target, arguments, seconds, files={}) as job:
        reply = read_reply(job.line(), OneOf(shape, {"error": ERROR}))
        if "error" in reply:
            raise Failed(session.explain.raised(reply["error"], "Reading your code"))
        return reply
