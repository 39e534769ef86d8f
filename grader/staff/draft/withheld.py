"""Tells staff about the modules of the solution that students neither hand in nor get.

Nothing in a module shows whether it is staff's library or a solved part of the work. So a draft
gives students a module only if staff have said so, as by a starter that has the module. origins.py
calls `report_withheld` once the draft's files are sorted.
"""

from __future__ import annotations

from grader.runtime.submission.usage import top_name
from grader.staff.draft.converting.companions import below
from grader.staff.draft.drafts import Draft
from grader.staff.draft.solution import imported_with_examples


def report_withheld(draft: Draft) -> None:
    """Notes the line that would provide those modules, and sets aside examples that need them."""
    groups = (draft.settings.get(key, []) for key in ("submit", "optional", "provided"))
    listed = below([str(path) for group in groups for path in group], draft.reference)
    withheld = sorted(p for p in draft.reference.keys() - listed.keys() if p.endswith(".py"))
    if not withheld:
        return
    provided = ", ".join([*map(str, draft.settings["provided"]), *withheld])
    draft.left_out.append(
        f"Students don't get {', '.join(withheld)}, since a module of the solution may hold "
        "answers. They may hand in modules of their own. If the course gives them these files, "
        f"their code will fail until the spec has this line: `provided: [{provided}]`"
    )
    for check in list(draft.checks):
        imported = imported_with_examples([str(check.keys.get("examples", "")).encode()])
        if needed := [path for path in withheld if top_name(path) in imported]:
            draft.checks.remove(check)
            draft.aside.append(check)
            draft.left_out.append(f'"{check.name}" was set aside. It imports {needed[0]}.')
