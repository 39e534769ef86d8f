"""Reads a download from no known platform: a file, a folder or a zip for each student.

The download is what staff give to `grader batch`: all of a class's submissions. `find_class` in
this package calls these functions, also for the names that a platform's reader left over.

A `level` is one folder or zip of the download, and `level.names` maps each name in it to whether
that name is a folder. `hints.top_names` are the names that the spec expects at the top of a
submission, such as `task.py`. A folder "has the answer" if it holds such a name. `hints.layout` is
the value of `--layout`.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from posixpath import basename, splitext

from grader.model.errors import Fault, Mistake
from grader.runtime.submission.reading import Refused, is_clutter
from grader.staff.batch.downloads.files import Download, Zip
from grader.staff.batch.downloads.hints import ONE_STUDENT, PLAIN, Hints
from grader.staff.batch.students.people import Cohort, Entry, Student

_WORK_SUFFIXES = (".py", ".zip", ".ipynb")


def add_the_rest(cohort: Cohort, level: Download, hints: Hints) -> None:
    """Makes each name that no platform has claimed a submission, or lists it as left out."""
    claimed = {name for entry in cohort.entries for name in entry.parts}
    claimed |= {*cohort.left_out, *cohort.read_from}
    # A student's ID is the folder's name, or the file's name without its suffix.
    stems = {}
    for name in sorted(level.names.keys() - claimed):
        why = why_no_submission(level, name, hints)
        if why:
            cohort.left_out[name] = why
        else:
            stems[name] = name if level.names[name] else splitext(name)[0]
    counts = Counter(stems.values())
    for name, stem in stems.items():
        student = Student(stem)
        # With both `ann.py` and `ann.zip`, only the whole names tell the submissions apart.
        if counts[stem] > 1:
            student = Student(name, aliases=(stem,), notes=(f"Another submission is {stem} too.",))
        cohort.entries.append(Entry(name, [student], {name: level.name_within(name)}))


def why_no_submission(level: Download, name: str, hints: Hints) -> str:
    """Why this entry is not a student's submission. Empty if it may be one."""
    is_folder = level.names[name]
    if is_clutter(name) and not (is_folder and _has_answer(level.inside(name), hints)):
        return "Hidden, or made by a tool"
    if not is_folder and splitext(name)[0].lower() == "readme":
        return "A README"
    if name in hints.top_names and len(level.names) > 1:
        return "Named like the assignment's own file, so taken for the starter"
    return ""


def may_be_work(level: Download, name: str, hints: Hints) -> bool:
    """Whether this entry could be or hold a student's code, unlike a handout or a spreadsheet."""
    is_code = level.names[name] or name.lower().endswith(_WORK_SUFFIXES)
    return is_code and not why_no_submission(level, name, hints)


def answer_folders(level: Download, hints: Hints) -> list[str]:
    """The folders that have a file that the assignment asks for."""
    folders = [name for name in level.names if level.names[name] and name not in hints.top_names]
    return [name for name in folders if _has_answer(level.inside(name), hints)]


def level_of_students(levels: list[Download], hints: Hints) -> Download:
    """Picks the folder whose entries are the students.

    Each of the `levels` is the only folder inside the previous level. Such a folder may wrap the
    whole class, or be the work of the only student. Raises a Mistake if that is unclear.
    """
    for outer, inner in pairwise(levels):
        work = [name for name in inner.names if may_be_work(inner, name, hints)]
        has_answer = _has_answer(inner, hints)
        # `inner` has neither several submissions nor an answer, so look one level deeper.
        if len(work) < 2 and not has_answer:
            continue
        if hints.layout == PLAIN and work:
            return inner
        # `copies` counts the subfolders with an answer. Several of them suggest a class.
        is_zip, copies = isinstance(inner, Zip), len(answer_folders(inner, hints))
        if has_answer:  # either the starter beside a class, or one student's answer
            is_class = is_zip and copies > 1
            is_student = not work or (not is_zip and copies == 0)
        else:
            is_class = is_zip or copies > 1
            is_student = False
        if is_class:
            return inner
        if is_student:
            return outer
        raise Mistake(
            f"{inner.prefix} could hold the class, or one student's work.",
            f"Add --layout {PLAIN} if it has a file or folder for each student, "
            f"or else --layout {ONE_STUDENT}.",
        )
    return levels[0]


def is_zipped_class(level: Download, name: str, hints: Hints) -> bool:
    """Whether this is a zip with several files that could each be the answer."""
    if level.names[name] or not name.lower().endswith(".zip"):
        return False
    try:
        files = level.read({name: name})
    # An unreadable zip counts as one submission, whose row in the grades will report the problem.
    except (Refused, Fault):
        return False
    return any(
        sum(path.endswith(basename(wanted)) for path in files) > 1
        for wanted in hints.wanted
        if wanted.endswith(".py")
    )


def _has_answer(folder: Download, hints: Hints) -> bool:
    return not hints.top_names.isdisjoint(folder.names)
