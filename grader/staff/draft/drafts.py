"""A drafted assignment, and how it is settled: built, less the checks that building refuses."""

from __future__ import annotations

import bisect
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.model.records import Files
from grader.runtime.suite import Suite
from grader.staff.build import built
from grader.staff.draft.spec_text import Check, Value, spec_text
from grader.staff.spec.course import LOCK, SPEC, Assignment


@dataclass
class Draft:
    """An assignment that is not yet known to build."""

    settings: dict[str, Value]
    checks: list[Check]
    staff: Files  # for the assignment's folder
    reference: Files
    left_out: list[str] = field(default_factory=list)  # a sentence for each thing
    notes: list[str] = field(default_factory=list)
    starter: Files = field(default_factory=dict)  # for `starter: own`


def settle(name: str, draft: Draft) -> tuple[Files, Suite]:
    """The course's files, and their suite. Nothing is written but in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as scratch:
        folder = Path(scratch, "assignments", name)
        write_tree(folder, draft.staff)
        write_tree(Path(scratch, "reference", name), draft.reference)
        write_tree(Path(scratch, "starter", name), draft.starter)
        suite = None
        while suite is None:
            suite = _try_to_build(draft, folder)
        own = {**draft.staff, SPEC: (folder / SPEC).read_bytes()}
        if (folder / LOCK).exists():
            own[LOCK] = (folder / LOCK).read_bytes()
    files = {f"assignments/{name}/{path}": data for path, data in own.items()}
    files |= {f"starter/{name}/{path}": data for path, data in draft.starter.items()}
    return files | {f"reference/{name}/{p}": data for p, data in draft.reference.items()}, suite


def _try_to_build(draft: Draft, folder: Path) -> Suite | None:
    """The suite, or None after mending or dropping a check that stands in its way."""
    if not draft.checks:
        cause = "\n".join(["Nothing could be drafted.", *draft.left_out])
        raise Mistake(cause, "Add a few tests, docstring examples or type hints.")
    text, starts = spec_text(draft.settings, draft.checks, draft.left_out)
    write_tree(folder, {SPEC: text.encode()})
    try:
        suite = built(Assignment.find(str(folder)))
    except Mistake as mistake:
        file, _, line = mistake.place.rpartition(":")
        number = bisect.bisect(starts, int(line)) if file.endswith(SPEC) else 0
        if not number:
            raise Mistake(mistake.cause, mistake.fix) from None
        _give_way(draft, draft.checks[number - 1], mistake)
        return None
    doubts = [(c, c.doubt(suite.prepared[c.name])) for c in draft.checks if c.doubt]
    for check, doubt in doubts:
        narrower = doubt and check.narrowed and check.narrowed(suite.prepared[check.name])
        if narrower:
            draft.checks[draft.checks.index(check)] = narrower
        elif doubt:
            _drop(draft, check, doubt)
    return None if any(doubt for _, doubt in doubts) else suite


def _give_way(draft: Draft, check: Check, mistake: Mistake) -> None:
    reason = " ".join(mistake.cause.split())[:300]
    if check.fallback:
        draft.checks[draft.checks.index(check)] = check.fallback
    elif check.is_essential:
        raise Mistake(mistake.cause, "See that the solution passes its tests on this machine.")
    elif "pytest" not in check.keys:
        _drop(draft, check, reason)
    elif "inside" in check.keys:
        raise Mistake(mistake.cause, "See that the solution passes its tests.")
    else:
        check.keys["inside"] = "true"
        check.remark = "These need the student's own process, where a student could read them."
        draft.notes.append(f'"{check.name}" run with `inside: true`. {check.remark} {reason}')


def _drop(draft: Draft, check: Check, reason: str) -> None:
    draft.checks.remove(check)
    draft.left_out.append(f'"{check.name}" was left out. {reason}')
