"""Forbidden names and constructs. The code is read, and is run where that leaves doubt."""

from __future__ import annotations

import builtins
import re
import sys
from dataclasses import dataclass, field
from typing import Any, ClassVar

from grader.model.errors import Mistake, did_you_mean
from grader.model.materials import module_name
from grader.model.records import stored
from grader.model.results import Failed, Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.probing import MARK_PREFIX, probes_hit
from grader.runtime.session.replies import ERROR, OneOf, Shape, Where, read_reply
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import asked_files

_CONSTRUCTS = {
    "for": "a `for` loop",
    "while": "a `while` loop",
    "comprehension": "a comprehension",
    "loops": "a loop",
    "recursion": "recursion",
    "slicing": "a slice",
    "import": "an import",
    **{
        word: f"`{word}`"
        for word in ("lambda", "class", "global", "try", "yield", "break", "continue")
    },
}
_RULE = re.compile(r"\.\w+|import [\w.]+|\w+(\.\w+)+")
_SHOWN = 5
_BREACH = (str, str, int)  # the rule, the file and the line
_FINDINGS = OneOf(
    {"unwritten": str},
    {"breaches": Where([_BREACH], len)},
    {"doubts": [_BREACH], "probed": [(str, str)]},
)


@stored("check:forbid")
@dataclass(frozen=True, kw_only=True)
class Forbid(Check):
    """A check that the answer does without certain names and constructs."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True

    forbid: list[str]
    """Builtins (sorted), methods (.sort), imports (import heapq) and constructs (while)."""
    within: list[str] = field(default_factory=list)
    """Only these functions or classes, and what they use."""

    def validate(self) -> None:
        super().validate()
        if not self.forbid:
            raise Mistake("Nothing is forbidden.", "List a name or a construct.", key=("forbid",))
        object.__setattr__(self, "forbid", list(map(_standard_rule, self.forbid)))
        for index, rule in enumerate(self.forbid):
            if not (rule in _CONSTRUCTS or hasattr(builtins, rule) or _RULE.fullmatch(rule)):
                raise Mistake(
                    f"`{rule}` is neither a builtin nor a construct.",
                    f"For a module write `import {rule}`, for a method `.{rule}`, and for a "
                    f"module's function `module.{rule}`. "
                    + did_you_mean(rule, [*_CONSTRUCTS, *dir(builtins)]),
                    key=("forbid", index),
                )

    def prepare(self, inputs: list[str], reference: Session) -> None:
        return None

    def run(self, prepared: None, session: Session) -> list[Outcome]:
        for path in session.materials.settings.submit:
            if module_name(path):
                session.require_file(path)
        reply = self._scan(session)
        if "unwritten" in reply:
            subject = f"`{reply['unwritten']}`" if reply["unwritten"] else "Your code"
            summary = f"{subject} is missing, or is still only the starter."
            return self.verdict([Failure(summary, kind="missing")])
        breaches = reply.get("breaches") or self._confirmed(reply, session)
        if not breaches:
            return self.verdict([])
        used = dict.fromkeys(_CONSTRUCTS.get(rule, f"`{rule}`") for rule, _, _ in breaches)
        frames = [[file, line, "<module>"] for _, file, line in breaches[:_SHOWN]]
        summary = f"Your code uses {' and '.join(used)}, which is not allowed here."
        return self.verdict([Failure(summary, frames=session.explain.frames(frames))])

    def _scan(self, session: Session) -> dict[str, Any]:
        """Has the answer's text searched. The reply has one of the shapes of `_FINDINGS`."""
        materials = session.materials
        sources = {n: data for n, data in session.submission.files.items() if n.endswith(".py")}
        asked = asked_files(sources, materials)
        # A student's tests may well use what the answer must not.
        tests = materials.student_test_files
        answer = [name for name in asked if name not in tests and not _is_test_file(name)]
        return _read_in_sandbox(
            "scan.scan",
            _FINDINGS,
            session,
            sources=sources,
            roots=answer or asked,
            starter=[data for name, data in materials.starter.items() if name.endswith(".py")],
            rules=self.forbid,
            within=self.within,
            required=sorted(materials.required_names),
            called=sorted({*materials.required_names, *materials.module_of}),
            provided=[name for name in materials.provided if name.endswith(".py")],
            as_script=not materials.required_names or bool(materials.scripts),
            mark_prefix=MARK_PREFIX,
        )

    def _confirmed(self, reply: dict[str, Any], session: Session) -> list[Any]:
        """Those of the doubts that running the code shows to be breaches."""
        if not reply["probed"]:
            return []
        probed = {name: text.encode(errors="backslashreplace") for name, text in reply["probed"]}
        hit = probes_hit(probed, len(reply["doubts"]), self.visibility, session)
        return [reply["doubts"][number] for number in sorted(hit)]


def _standard_rule(rule: str) -> str:
    """The standard spelling of a rule, which may be written `sorted()`, `heapq` or `list.sort`."""
    rule = rule.removesuffix("()")
    owner, dot, method = rule.partition(".")
    if dot and hasattr(builtins, owner):
        return f".{method}"
    return f"import {rule}" if rule in sys.stdlib_module_names else rule


def _is_test_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"


def require_parsable(file: str, session: Session) -> None:
    """Fails with the syntax error of a file of the student's, if it has one."""
    _read_in_sandbox(
        "scan.parses", {"parsed": bool}, session, file=file, source=session.files[file]
    )


def _read_in_sandbox(
    target: str, shape: Shape, session: Session, **arguments: Any
) -> dict[str, Any]:
    """Has source text read in the sandbox. Fails for a file that doesn't parse."""
    seconds = session.limits.import_seconds
    # With no file of the student's in reach, nothing of theirs can run and forge the reply.
    with session.call(target, arguments, seconds, files={}) as job:
        reply = read_reply(job.line(), OneOf(shape, {"error": ERROR}))
        if "error" in reply:
            raise Failed(session.explain.raised(reply["error"], "Reading your code"))
        return reply
