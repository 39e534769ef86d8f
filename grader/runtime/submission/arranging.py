"""Decides which handed-in file is which of the files that the spec asks for.

Every way of grading calls `arrange` first. If the spec wants `task.py` and the student uploads
`hw1/Task (1).py`, the `Submission` has that file as `task.py`, with a note that says so. The search
tries the exact name, then that name with marks of copying (`may_be`), then a file of any name, and
a notebook in place of a Python file or the reverse. If several different files fit equally well,
the student is told so, and none is graded.

`wanted` is a name from the spec's `submit` or `optional`, and `path` is a name in the upload.
`Taker` collects the chosen files and all the others. A file that couldn't be read has a placeholder
such as `OUTSIDE` for its content, and `UNREAD` has the reason for each placeholder.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from posixpath import basename, dirname, splitext

from grader.model.materials import Materials, module_name, python_file
from grader.model.records import Files
from grader.runtime.submission.cell_map import Progress
from grader.runtime.submission.locked_cells import with_locked_cells
from grader.runtime.submission.naming import listed, may_be, names_for, shown
from grader.runtime.submission.notebooks import NotANotebook, Notebook, is_notebook
from grader.runtime.submission.reading import OUTSIDE, TOOL_MARK, UNREAD, Refused, why_unread
from grader.runtime.submission.taking import Taker, require_little_source
from grader.runtime.submission.usage import decoded, imported_names

# The name in a top-level `def`, `class` or assignment.
_DEFINITION = re.compile(r"^(?:(?:async +)?def +|class +|(?=\w+ *=))(\w+)", re.M)
_ARCHIVE = "is an archive that can't be opened here. Hand in the files themselves, or a zip"
# The first bytes of files that are no Python source, with what to tell the student.
_NOT_SOURCE = {
    **UNREAD,
    **dict.fromkeys((b"\x1f\x8b", b"Rar!\x1a", b"7z\xbc\xaf"), _ARCHIVE),
    b"%PDF": "is a PDF, not Python source. Hand in the .py file itself",
    b"PK\x03\x04": "is a Word document or a zip, not Python source. Hand in the .py file itself",
    b"{\\rtf": "is rich text (RTF), not Python source. Save it as plain text",
    b"\xff\xfe": "is saved as UTF-16, which Python can't read. Save it as UTF-8",
    b"\xfe\xff": "is saved as UTF-16, which Python can't read. Save it as UTF-8",
}


@dataclass(frozen=True)
class Submission:
    """What was handed in, under the names that the code is run with."""

    files: Files = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # a file asked for -> why it isn't there
    notes: list[str] = field(default_factory=list)
    refusal: str = ""
    absent: list[str] = field(default_factory=list)  # asked files for which no candidate was found
    # Each notebook, by the name of the Python file that holds its cells. That file may not parse
    # until a session has translated the notebook's magics.
    notebooks: dict[str, Notebook] = field(default_factory=dict)
    # How far a notebook is run for the current check.
    progress: Progress = field(default_factory=Progress)


def arrange(handed_in: Files, materials: Materials, student_id_file: str = "") -> Submission:
    """Finds the files that the spec asks for, and takes all others along.

    `student_id_file` is a file whose name only says whose work it is, such as `ann.py` in a class's
    folder. That name is no mistake of the student's, so it gets no note.
    """
    handed_in = {
        path: data
        for path, data in handed_in.items()
        if not data.startswith(TOOL_MARK) or any(may_be(path, wanted) for wanted in materials.asked)
    }
    if not handed_in:
        return Submission(refusal="The submission is empty.")
    if all(data == OUTSIDE for data in handed_in.values()):
        return Submission(refusal=f"{shown(next(iter(handed_in)))} {UNREAD[OUTSIDE]}.")
    if materials.settings.starter == "own" and not any(map(_has_notebook_name, handed_in)):
        # An optional notebook may only drive the module that holds the answers.
        spare = filter(_has_notebook_name, materials.starter.keys() & materials.settings.optional)
        handed_in |= {name: materials.starter[name] for name in sorted(spare)}
    try:
        return _Arranger(handed_in, materials, student_id_file).arrange()
    except Refused as refusal:
        return Submission(refusal=str(refusal))


class _Arranger:
    """Finds each wanted file or folder. A `_find` method returns the problem, if there is one."""

    def __init__(self, handed_in: Files, materials: Materials, student_id_file: str) -> None:
        self.student_id_file = student_id_file
        self.handed_in = {path: data for path, data in handed_in.items() if data != OUTSIDE}
        self.taker = Taker(handed_in, materials)
        self.materials = materials
        self.settings = materials.settings
        self.roots: list[str] = []  # the folders, with their slash, where wanted files were found
        self.problems: dict[str, str] = {}
        self.absent: list[str] = []
        self.notes: list[str] = []
        self.notebooks: dict[str, Notebook] = {}
        self.known = {*self.settings.submit, *self.settings.optional, *materials.provided}

    def arrange(self) -> Submission:
        for wanted in (*self.settings.submit, *self.settings.optional):
            is_folder = wanted.endswith("/")
            problem = self._find_folder(wanted[:-1]) if is_folder else self._find_file(wanted)
            if problem:
                self.problems[wanted] = problem
                if wanted in self.settings.submit or wanted not in self.absent:
                    self.notes.append(problem)
        self.taker.take_the_rest(self.roots)
        notes = self.notes + self.taker.notes()
        return Submission(
            self.taker.files, self.problems, notes, absent=self.absent, notebooks=self.notebooks
        )

    def _find_file(self, wanted: str) -> str:
        alike = [p for p in self.handed_in if may_be(p, wanted) and not self._is_other(p, wanted)]
        exact = [path for path in alike if f"/{path}".endswith(f"/{wanted}")]
        candidates = exact or alike or self._under_any_name(wanted)
        converted = self._in_other_form(wanted, candidates)
        if converted:
            candidates, alike, exact = converted, [], []
        if not candidates:
            return self._missing(wanted)
        # Among files with a fitting name, those in the shallowest folder win.
        if alike:
            nearest = min(path.count("/") for path in candidates)
            candidates = [path for path in candidates if path.count("/") == nearest]
        if len({self.handed_in[path] for path in candidates}) > 1:
            return (
                f"More than one file could be {wanted}: {listed(candidates)}. "
                f"Hand in just one, named {wanted}."
            )
        path = candidates[0]
        data = self.handed_in[path]
        problem = self._take(wanted, path)
        if problem:
            return f"{shown(path)} {problem}."
        others = [other for other in alike if self.handed_in[other] != data]
        if others:
            self.notes.append(f"{shown(path)} was graded, and not {listed(others)}.")
        elif basename(path) != basename(wanted) and (converted or path != self.student_id_file):
            self.notes.append(f"{shown(path)} was graded as {wanted}.")
        if wanted in self.settings.submit and wanted.endswith(".py"):
            self._note_if_unwritten(wanted, path)
        self.roots.append(path.removesuffix(wanted if exact else basename(path)))
        return ""

    def _note_if_unwritten(self, wanted: str, path: str) -> None:
        """Notes a file that is empty, or is still the starter while the work may be elsewhere."""
        versions = self.handed_in[path], self.materials.starter.get(wanted, b"")
        code, starter = (data.strip().replace(b"\r", b"") for data in versions)
        if basename(wanted) == "__init__.py" or (code and code != starter):
            return
        elsewhere = [other for other in self._sources() if other != path]
        state = "is still the starter, with none of your work" if code else "is empty"
        if elsewhere:
            advice = f"If your work is in {listed(elsewhere)}, save it as {wanted}."
            self.notes.append(f"{shown(path)} {state}. {advice}")
        elif not code:
            self.notes.append(f"{shown(path)} {state}. Did you save your work?")

    def _take(self, wanted: str, path: str) -> str:
        """Takes a file as the wanted one, or returns what is wrong with it."""
        data, name = self.handed_in[path], self.materials.code_file(wanted)
        if not name.endswith(".py"):
            problem = why_unread(data)
        elif why_unread(data) or not (is_notebook(data) or _has_notebook_name(path)):
            problem = _not_source(data)
        else:
            title = basename(wanted) if name != wanted else basename(shown(path))
            try:
                notebook = Notebook(title, with_locked_cells(data, wanted, self.materials))
                self.taker.take(name, path, notebook.joined())
            except NotANotebook as reason:
                return str(reason)
            self.notebooks[name] = notebook
            return ""
        if not problem:
            self.taker.take(name, path)
        return problem

    def _in_other_form(self, wanted: str, found: list[str]) -> list[str]:
        """The notebooks that may stand for a wanted Python file, or the files for a notebook.

        They count only if nothing was `found`, or only the starter, which holds no answer.
        """
        if not python_file(wanted).endswith(".py"):
            return []
        is_begun = any(self.handed_in[path] != self.materials.starter.get(wanted) for path in found)
        if is_begun or (found and wanted.endswith(".ipynb")):
            return []
        stem = splitext(wanted)[0]
        notebooks = [
            path
            for path in self.handed_in
            if _has_notebook_name(path) and not self._is_other(path, wanted)
        ]
        named = [path for path in notebooks if may_be(path, f"{stem}.ipynb")]
        if named:
            return named
        answers = [path for path in notebooks if self._defines_answer(path, wanted)]
        if wanted.endswith(".py"):
            return answers
        exports = [p for p in self.handed_in if may_be(p, f"{stem}.py") or p == python_file(wanted)]
        exports = [path for path in exports if not self._is_other(path, wanted)]
        is_only_one = list(self.materials.notebooks.values()) == [wanted]
        return answers or (notebooks if is_only_one else []) or exports

    def _defines_answer(self, path: str, wanted: str) -> bool:
        """Whether a notebook defines a name that is asked of the wanted file."""
        try:
            code = Notebook(path, self.handed_in[path]).joined().decode()
        except NotANotebook:
            return False
        materials, module = self.materials, module_name(self.materials.code_file(wanted))
        asked = {name for name, home in materials.module_of.items() if home == module}
        asked = (asked & materials.required_names) or asked
        return not asked.isdisjoint(_DEFINITION.findall(code))

    def _is_other(self, path: str, wanted: str) -> bool:
        """Whether a file is named as another of the assignment's, as `part-2.py` may be."""
        others = (other for other in self.known if other != wanted)
        return not f"/{path}".endswith(f"/{wanted}") and any(
            f"/{path}".lower().endswith(f"/{other.lower()}") for other in others
        )

    def _under_any_name(self, wanted: str) -> list[str]:
        """The files that may be the wanted one under any name, as a lone Python file may."""
        if splitext(wanted.lower())[0] == "readme":
            forms = ("readme", "readme.txt", "readme.md")
            return [path for path in self.handed_in if any(may_be(path, form) for form in forms)]
        code = [name for name in self.settings.submit if name.endswith((".py", "/"))]
        if code != [wanted]:
            return []
        sources = self._sources()
        if len(sources) > 1:
            require_little_source({path: self.handed_in[path] for path in sources})
            # Prefer the files that define a required name, and among those the files that no other
            # imports.
            required = self.materials.required_names
            sources = [
                path
                for path in sources
                if required & set(_DEFINITION.findall(decoded(self.handed_in[path])))
            ] or sources
            imported = {name for path in sources for name in imported_names(self.handed_in[path])}
            helpers = imported | sys.stdlib_module_names
            return [
                path for path in sources if basename(path)[: -len(".py")] not in helpers
            ] or sources
        return sources

    def _sources(self) -> list[str]:
        """The Python files that aren't named like one of the assignment's."""
        named = {basename(name).lower() for name in (*self.known, "public.py", "drivers.py")}
        return [
            path
            for path in self.handed_in
            if names_for(path)[0].endswith(".py") and named.isdisjoint(names_for(path))
        ]

    def _missing(self, wanted: str) -> str:
        stem = splitext(basename(wanted.rstrip("/")).lower())[0]
        named_alike = [p for p in self.handed_in if names_for(p)[-1].partition(".")[0] == stem]
        subject = f"The folder {wanted[:-1]}" if wanted.endswith("/") else wanted
        alone = list(self.handed_in) if len(self.handed_in) == 1 else []
        for path in named_alike or alone:
            if _has_notebook_name(path):
                continue  # it is another file's answer, or holds none
            problem = _not_source(self.handed_in[path]) if wanted.endswith((".py", "/")) else ""
            if problem:
                return f"{subject} is missing: {shown(path)} {problem}."
        self.absent.append(wanted)
        return f"{subject} is missing. The submission has: {listed(list(self.handed_in))}."

    def _find_folder(self, wanted: str) -> str:
        sources = [path for path in self.handed_in if path.endswith(".py")]
        packages = sorted({dirname(path) for path in sources if basename(path) == "__init__.py"})
        candidates = [folder for folder in packages if may_be(folder, wanted)] or sorted(
            {folder for folder in map(dirname, sources) if may_be(folder, wanted)}
        )
        candidates = [f for f in candidates if basename(f) == basename(wanted)] or candidates
        if not candidates and len(self.materials.submitted_modules) == 1:
            candidates = [folder for folder in packages if not self._is_other(f"{folder}/", "")]
        candidates = candidates or self._holding_files_of(wanted, sources)
        if not candidates:
            return self._missing(f"{wanted}/")
        nearest = min(map(_depth, candidates))
        candidates = [folder for folder in candidates if _depth(folder) == nearest]
        if len(candidates) > 1:
            return f"More than one folder could be {wanted}: {listed(candidates)}. Hand in one."
        folder = candidates[0]
        self.roots.append(folder.removesuffix(basename(folder)))
        prefix = f"{folder}/" if folder else ""
        for path in self.handed_in:
            if path.startswith(prefix) and (folder or path not in self.known):
                self.taker.take(f"{wanted}/{path.removeprefix(prefix)}", path)
        return ""

    def _holding_files_of(self, wanted: str, sources: list[str]) -> list[str]:
        """The folders that hold a module of the wanted folder, as when its files come loose."""
        expected = self.materials.reference.keys() | self.materials.starter.keys()
        found = [path for path in sources if f"{wanted}/{basename(path)}" in expected]
        return sorted({dirname(path) for path in found if not self._is_other(path, wanted)})


def _has_notebook_name(path: str) -> bool:
    return names_for(path)[0].endswith(".ipynb")


def _depth(folder: str) -> int:
    return len(folder.split("/")) if folder else 0


def _not_source(data: bytes) -> str:
    """Why this can't be Python source; empty if it can."""
    for start, problem in _NOT_SOURCE.items():
        if data.startswith(start):
            return problem
    return "is not a text file, so it can't be Python source" if b"\0" in data else ""
