"""Works out which platform a download is from, and which files belong to which student.

Each platform has a module with a `NAME` and a function `read`. `read` returns None if the download
is not that platform's, and raises a Mistake if the file names are ambiguous.

A *download* is the folder or zip of all submissions that staff give to `grader batch`. `find_class`
turns it into a `Cohort`: the class, with an entry for each submission. A *level* is the download or
a folder inside it, and `level.names` maps each name there to whether it is a folder. `Hints` holds
the value of `--layout` and the file names that the spec expects (`top_names`).
"""

from __future__ import annotations

from collections.abc import Callable

from grader.model.errors import Mistake
from grader.staff.batch.downloads import blackboard, brightspace, canvas, gradescope, moodle, plain
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import ONE_STUDENT, PLAIN, Hints
from grader.staff.batch.students.people import Cohort

# Canvas is last, since its names are the least distinctive.
_PLATFORMS: dict[str, Callable[[Download, Hints], Cohort | None]] = {
    platform.NAME.lower(): platform.read
    for platform in (gradescope, moodle, blackboard, brightspace, canvas)
}
LAYOUTS = (*_PLATFORMS, PLAIN, ONE_STUDENT)
# How many nested folders around the submissions are looked through, as in `export/hw1/...`.
_MAX_WRAPPERS = 5
# With more names than this, the names are taken for students and never for a course's sections.
_MAX_SECTIONS = 30


def find_class(download: Download, hints: Hints) -> tuple[Download, Cohort]:
    """Returns the folder that holds the submissions, and the class.

    Every file that is in no submission is listed in the class's `left_out`, with the reason.
    """
    levels = [download] if hints.layout == ONE_STUDENT else _unwrapped(download, hints)
    for level in levels:
        cohort = _from_platform(level, hints)
        if cohort:
            break
    else:
        if hints.layout in _PLATFORMS:
            raise Mistake(
                f"No name in the download has the form of --layout {hints.layout}.",
                "Give the download as the platform made it, or name another layout.",
            )
        level, cohort = plain.level_of_students(levels, hints), Cohort("", [])
    plain.add_the_rest(cohort, level, hints)
    if not cohort.platform and not hints.layout:
        _refuse_classes_as_students(cohort, level, hints)
    cohort.left_out = {level.prefix + name: why for name, why in cohort.left_out.items()}
    # The files beside each wrapping folder belong to no submission either.
    for outer in levels[: levels.index(level)]:
        for name in outer.names:
            if not level.prefix.startswith(f"{outer.prefix}{name}/"):
                why = plain.why_no_submission(outer, name, hints) or f"Outside {level.prefix}"
                cohort.left_out[outer.prefix + name] = why
    return level, cohort


def _unwrapped(download: Download, hints: Hints) -> list[Download]:
    """The download, followed by each nested folder that merely wraps the rest."""
    levels = [download]
    while len(levels) <= _MAX_WRAPPERS:
        level = levels[-1]
        names = [name for name in level.names if plain.may_be_work(level, name, hints)]
        if len(names) != 1 or not level.names[names[0]] or names[0] in hints.top_names:
            break
        inner = level.inside(names[0])
        if not inner.names:
            break
        levels.append(inner)
    return levels


def _from_platform(level: Download, hints: Hints) -> Cohort | None:
    """The class as read by the first platform that recognises this folder, or None."""
    for layout, read in _PLATFORMS.items():
        cohort = read(level, hints) if hints.layout in ("", layout) else None
        if cohort:
            return cohort
    return None


def _refuse_classes_as_students(cohort: Cohort, level: Download, hints: Hints) -> None:
    """Raises a Mistake if half or more of the "students" look like folders of several students."""
    names = [name for entry in cohort.entries for name in entry.parts]
    if len(names) > _MAX_SECTIONS:
        return
    classes = [name for name in names if level.names[name] and _is_class(level.inside(name), hints)]
    if len(names) == 1 and plain.is_zipped_class(level, names[0], hints):
        classes = names
    if classes and 2 * len(classes) >= len(names):
        raise Mistake(
            f"{level.prefix}{classes[0]} could be one student's work, or hold several submissions.",
            f"If it is one student's, add --layout {PLAIN if len(names) > 1 else ONE_STUDENT}. "
            "Otherwise give it as CLASS, or move all submissions into one folder.",
        )


def _is_class(folder: Download, hints: Hints) -> bool:
    """Whether a folder holds several submissions, and is not itself one student's answer."""
    if not hints.top_names.isdisjoint(folder.names):
        return False
    cohort = _from_platform(folder, hints)
    return len(cohort.entries if cohort else plain.answer_folders(folder, hints)) > 1
