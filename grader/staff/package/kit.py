"""The students' kit: the handout, the starter, the provided files and the visible checks.

The kit is the folder that students download. The *starter* is the code that they fill in, and
*provided* files are the course's own modules and data. The *checker*, `check.pyz`, is a runnable
zip with the grader's runtime and a *public suite*: a copy of the suite without the reference, the
hidden checks and staff's secret files.
"""

from __future__ import annotations

import contextlib
import re
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path
from posixpath import normpath
from urllib.parse import unquote

from grader.model.errors import Mistake
from grader.model.files import write_folder
from grader.model.records import Files
from grader.model.results import total
from grader.runtime.checks.base import Check
from grader.runtime.kit.archive import zipped
from grader.runtime.kit.contents import CHECKER, SELFCHECK, Contents, digest, digests_in
from grader.runtime.submission.reading import is_clutter
from grader.runtime.suite import Suite
from grader.staff import shipped_code
from grader.staff.package.autograder import python_version
from grader.staff.package.kit_tools import tools
from grader.staff.package.leaks import require_no_leaks
from grader.staff.package.public_files import public_files
from grader.staff.package.template_files import template
from grader.staff.spec.course import Assignment

_HANDOUT = "README.md"
# The files of staff's code that students always get, since the visible checks run them.
_FOR_STUDENTS = ("public.py", "drivers.py")
# A link to an image in the handout, in Markdown or in HTML.
_IMAGE = re.compile(r"""(?:\]\(<?|src=["'])([^()<>"']+\.(?:png|jpe?g|gif|svg|webp))""", re.I)


@dataclass(frozen=True)
class Kit:
    """The files that students download."""

    files: Files
    contents: Contents

    @staticmethod
    def of(assignment: Assignment, suite: Suite, service: str = "") -> Kit:
        """Puts the kit together from what students may see, and refuses it if it holds an answer.

        `grader starter`, `grader kit` and `grader verify` all come through here. `service` is a
        key of `SERVICES`, if the kit is to run on each push.
        """
        # `for_kit` returns the students' version of a check, or None if they don't get the check.
        given_out = [check for check in suite.checks if check.for_kit(suite.prepared[check.name])]
        for_students = [*_FOR_STUDENTS, *public_files(suite, given_out)]
        readable = {name: suite.staff[name] for name in for_students if name in suite.staff}
        public = _public_suite(suite, readable)
        # The checks of which the kit has only a share of the inputs.
        sampled = [name for name, share in public.prepared.items() if share != suite.prepared[name]]
        # The points of the checks that run only after handing in.
        later = total(
            outcome.max_score
            for check in suite.checks
            if check.name not in public.prepared
            for outcome in check.unscored_outcomes(suite.prepared[check.name])
        )
        handout = _handout_name(suite)
        files = _handout_files(suite, handout) | readable | suite.starter | suite.provided
        if suite.notebooks:
            files[SELFCHECK] = template("selfcheck.txt").encode()
        python = python_version(suite.settings)
        contents = Contents(public, later, python, handout, {}, sampled, service)
        packed = {f"{CHECKER}/{name}": data for name, data in contents.members().items()}
        require_no_leaks(files | packed, suite, assignment.reference)
        files |= tools(contents, files)
        contents = replace(contents, digests={name: digest(data) for name, data in files.items()})
        main = {"__main__.py": template("kit_main.txt").encode()}
        checker = zipped(shipped_code.for_students() | main | contents.members())
        return Kit({**files, CHECKER: checker}, contents)

    def write(self, folder: Path) -> list[str]:
        """Writes the kit into a folder.

        Replaces an earlier kit, but nobody's work. Returns the other entries of the folder.
        """
        untouched = _untouched_files(folder)
        changed = [
            name
            for name, data in self.files.items()
            if name not in untouched and (folder / name).exists()
            if (folder / name).read_bytes() != data
        ]
        if changed:
            raise Mistake(
                f"{folder} holds work that the kit would overwrite: {', '.join(changed)}.",
                "Move that away, or give another folder.",
            )
        write_folder(folder, self.files)
        for name in set(untouched) - self.files.keys():
            (folder / name).unlink()
        own = {name.partition("/")[0] for name in self.files}
        return sorted(p.name for p in folder.iterdir() if not (p.name in own or is_clutter(p.name)))


def _public_suite(suite: Suite, readable: Files) -> Suite:
    """What students may see of a suite. `readable` are the staff's files that they get anyway."""
    for_kit = [check.for_kit(suite.prepared[check.name]) for check in suite.checks]
    checks = [check for check in for_kit if check]
    prepared = {check.name: check.kit_share(suite.prepared[check.name]) for check in checks}
    needed = [name for check in checks for name in check.kit_files(prepared[check.name])]
    staff = readable | {name: suite.staff[name] for name in needed if name in suite.staff}
    known = _words(checks, staff | suite.starter) | suite.required_names
    return Suite(
        name=suite.name,
        settings=replace(
            suite.settings,
            pictures={},
            seed=0,
            before_each_cell="",
            # A rubric may give an answer away.
            marked_by_staff=[replace(item, rubric=[]) for item in suite.settings.marked_by_staff],
        ),
        checks=checks,
        provided=suite.provided,
        staff=staff,
        reference={},
        starter=suite.starter,
        starter_cells=suite.starter_cells,
        # `module_of` says which module defines each name. Keep only the names that students already
        # see, since the others would reveal the reference's own helpers.
        module_of={
            name: module
            for name, module in suite.module_of.items()
            if name in suite.submitted_modules or name.rpartition(".")[2] in known
        },
        staff_names=suite.staff_names,
        scripts=suite.scripts,
        student_test_files=suite.student_test_files,
        variable_scripts=suite.variable_scripts,
        landmarks=_public_landmarks(suite, checks),
        prepared=prepared,
    )


def _public_landmarks(suite: Suite, checks: list[Check]) -> dict[str, list[list[str]]]:
    """The labels of notebook cells that the starter shows anyway, or that a visible check names."""
    starter = b"".join(suite.starter.values())
    named = {check.cell for check in checks}
    return {
        module: [
            [label for label in labels if label in named or label.encode() in starter]
            for labels in landmarks
        ]
        for module, landmarks in suite.landmarks.items()
    }


def _words(checks: list[Check], files: Files) -> set[str]:
    texts = [str(getattr(check, field.name)) for check in checks for field in fields(check)]
    texts += [data.decode(errors="replace") for data in files.values()]
    return set(re.findall(r"\w+", " ".join(texts)))


def _handout_name(suite: Suite) -> str:
    """README.md, or HANDOUT.md if students have a README of their own."""
    taken = (*suite.settings.submit, *suite.settings.optional, *suite.provided, *suite.starter)
    return "HANDOUT.md" if any(Path(n).stem.lower() == "readme" for n in taken) else _HANDOUT


def _handout_files(suite: Suite, name: str) -> Files:
    """The handout under this name, with the images that it links to."""
    if _HANDOUT not in suite.staff:
        return {}
    text = suite.staff[_HANDOUT]
    images = [normpath(unquote(link)) for link in _IMAGE.findall(text.decode(errors="replace"))]
    return {name: text} | {image: suite.staff[image] for image in images if image in suite.staff}


def _untouched_files(folder: Path) -> list[str]:
    """The files of an earlier kit in this folder that nobody has changed."""
    with contextlib.suppress(OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile):
        return [CHECKER] + [
            name
            for name, as_made in digests_in(folder / CHECKER).items()
            if (folder / name).resolve().is_relative_to(folder.resolve())
            if (folder / name).is_file() and digest((folder / name).read_bytes()) == as_made
        ]
    return []
