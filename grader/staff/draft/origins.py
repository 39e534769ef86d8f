"""The entry point of `new --from`: reads staff's files, then converts or drafts from them.

`draft_assignment` *converts* files that were written for another grader, such as otter-grader or
nbgrader. Otherwise it *drafts* checks from a plain solution and its tests. `settle` then mends
the draft until it builds. Throughout, `files` are staff's solved files, and `given` are the
blank files of `--starter`.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename, dirname, join

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.wording import counted
from grader.runtime.checks.base import Generated
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.submission.reading import Refused, is_clutter, read_files, why_unread
from grader.runtime.suite import Suite
from grader.staff.draft.converting import converted
from grader.staff.draft.converting.companions import SOLUTION_NAME
from grader.staff.draft.converting.notebooks import shared_configs
from grader.staff.draft.drafts import settle
from grader.staff.draft.from_solution import draft_from_solution
from grader.staff.draft.given_starter import use_starter
from grader.staff.draft.solution import from_import_root, sorted_out
from grader.staff.draft.withheld import report_withheld

_SHOWN_INPUTS = 3


def draft_assignment(name: str, path: Path, starter: Path | None) -> tuple[Files, list[str]]:
    """The files to write into the course, and the lines to print for staff."""
    files, given = _read(path, starter)
    is_complete = bool(starter and (starter.is_dir() or starter.suffix == ".zip"))
    conversion = converted(name, files, given, is_complete=is_complete)
    if not conversion:
        files, given = from_import_root(files, given)
    draft = conversion or draft_from_solution(name, sorted_out(files, given), given)
    draft.may_be_slow = bool(conversion)
    if starter:
        use_starter(draft, given, is_complete=is_complete)
    report_withheld(draft)
    course, suite = settle(name, draft)
    spec = f"assignments/{name}/assignment.yaml"
    if suite is None:
        return course, [*draft.left_out, f"Nothing can be graded until {spec} has a check."]
    if conversion:
        advice = f"Converted into {counted(len(suite.checks), 'check')}, which {spec} has."
    else:
        advice = f"Read what is assumed in {spec}, and the handout beside it."
    remarks = [f"{c.name}: {c.remark}" for c in draft.checks if c.remark and c.given]
    remarks.append(f"Students get {', '.join(sorted(suite.starter | suite.provided))}.")
    remarks += [*draft.notes, *draft.left_out, advice, *draft.questions]
    return course, [*_drawn_inputs(suite), *remarks]


def _read(path: Path, starter: Path | None) -> tuple[Files, Files]:
    """The staff's files and the starter's. A notebook comes with what it needs of its folder."""
    try:
        files = read_files(path)
        folder = path if path.is_dir() else path.parent
        if path.suffix == ".ipynb" and path.is_file():
            files |= _beside(path)
        files |= shared_configs(folder, files)
        given = read_files(starter) if starter else {}
    except Refused as refusal:
        raise Mistake(f"The files can't be used. {refusal}") from None
    if starter:
        files, given = _apart(files, path, starter), _apart(given, starter, path)
        if not given or set(files.values()) <= set(given.values()):
            raise Mistake(f"{starter} is empty, or the same as {path}.", "Give the blank version.")
        _rename_solution(files, given)
    return _readable(files), _readable(given)


def _rename_solution(files: Files, given: Files) -> None:
    """A lone `hw_solution.ipynb` or `solution.py` takes the name that students know."""
    for suffix in (".ipynb", ".py"):
        solved, blank = ([n for n in each if n.endswith(suffix)] for each in (files, given))
        if len(solved) == len(blank) == 1 and SOLUTION_NAME.search(basename(solved[0])):
            files[join(dirname(solved[0]), basename(blank[0]))] = files.pop(solved[0])


def _readable(files: Files) -> Files:
    return {name: data for name, data in files.items() if not why_unread(data)}


def _apart(files: Files, path: Path, other: Path) -> Files:
    """The files read at `path`, without those under `other`, as when a starter is a subfolder."""
    path, other = path.resolve(), other.resolve()
    folder = path if path.is_dir() else path.parent
    if other in (folder, *folder.parents):
        return files
    return {name: data for name, data in files.items() if not (folder / name).is_relative_to(other)}


def _beside(notebook: Path) -> Files:
    """otter-grader's files beside a notebook, and each file that a file read so far mentions."""
    waiting = {
        entry.name.removesuffix(".py"): entry
        for entry in notebook.parent.iterdir()
        if entry.suffix != ".ipynb" and not is_clutter(entry.name)
    }
    files: Files = {}
    # otter-grader's usual files count as mentioned. Each round then searches the files just found.
    text = notebook.read_bytes() + b" tests otter_config.json requirements.txt"
    while text:
        found: Files = {}
        for name in [
            name
            for name in waiting
            if re.search(rb"(?<![\w-])%s(?![\w-])" % re.escape(name.encode()), text)
        ]:
            entry = waiting.pop(name)
            if entry.is_dir():
                found |= {
                    f"{entry.name}/{inner}": data for inner, data in read_files(entry).items()
                }
            else:
                found[entry.name] = entry.read_bytes()
        files |= {name: data for name, data in found.items() if not name.endswith(".ipynb")}
        text = b" ".join(data for name, data in found.items() if name.endswith((".py", ".yml")))
    return files


def _drawn_inputs(suite: Suite) -> Iterator[str]:
    """Lines that show a few evenly spaced inputs of each check, for staff to look over."""
    with contextlib.closing(StaffCode(suite)) as staff:
        for check in suite.checks:
            if isinstance(check, Generated) and check.given:
                inputs = check.inputs(suite.prepared[check.name])
                yield f"{check.name}: {counted(len(inputs), 'input')}, such as"
                step = max(1, len(inputs) // _SHOWN_INPUTS)
                for case in inputs[step // 2 :: step][:_SHOWN_INPUTS]:
                    yield f"    {check.shown_input(case, staff, 80)}"
