"""Drafts the `program` check of a script that has no example files, for `grader new --from`.

Nothing in a script shows which inputs its handout allows: the first line may have to be the length
of the second. So no input is invented. Staff get a check with a place for their own examples.
"""

from __future__ import annotations

import ast
import re

from grader.runtime.checks.common.rewriting import called_name
from grader.staff.draft.drafts import Draft
from grader.staff.draft.functions import POINTS
from grader.staff.draft.spec_text import Check, Quoted, Value
from grader.staff.syntax import Definition
from grader.wire.main_guard import is_main_guard

TAKES_INPUT = re.compile(rb"\b(input|stdin|argv|argparse|fileinput)\b")


def is_script(module: ast.Module) -> bool:
    """Whether running the file does more than define things."""
    return any(
        is_main_guard(statement)
        or isinstance(statement, ast.For | ast.While | ast.With)
        or not {"input", "print", "main"}.isdisjoint(map(called_name, ast.walk(statement)))
        for statement in module.body
        if not isinstance(statement, Definition)
    )


def add_program(draft: Draft, path: str) -> None:
    """Adds the script's check to the draft. If the script takes input, the check is a comment."""
    keys: dict[str, Value] = {"program": path, "match": "words"}
    check = Check(f"{path} as a program", POINTS, keys)
    if not TAKES_INPUT.search(draft.reference[path]):
        # Staff's own tests say better than this check what the script must print.
        draft.checks += [] if draft.checks else [check]
        return
    example: str = Quoted("first line\nsecond line\n")
    keys["runs"] = [{"stdin": example}]
    draft.aside.append(check)
    draft.left_out.append(
        f"No input was invented for {path}. Write examples under `runs` in its check, and remove "
        "the # before that check. Or draft again with files such as 1.in and 1.out beside it."
    )
