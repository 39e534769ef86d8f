"""Decides which handed-in files a student's code gets, and under which names.

The code that arranges a submission first calls `Taker.take` for each file that the spec asks for
(the *answer*), and then `take_the_rest` for helpers and data. A `path` is where a file was in the
upload, such as `hw1/Tools (1).py`. A `name` is what the code sees, such as `tools.py`. *Provided*
files are the course's own, and always win over a student's copy.

Each file is taken unless there is a reason against it, and `notes` tells the student that reason.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from posixpath import basename

from grader.model.file_names import unholdable
from grader.model.materials import Materials
from grader.model.records import Files
from grader.runtime.submission.naming import MAX_NAME, former_names, listed, names_for, shown
from grader.runtime.submission.reading import Refused, why_unread
from grader.runtime.submission.usage import (
    MAX_SOURCE_MB,
    decoded,
    imported_names,
    needed_files,
)

# Every job gets its own copy of the files, so files that no code names share a budget.
MAX_SPARE_MB = 8
_LEAST_FILE_BYTES = 8000  # making a file costs about as much as writing this
# These reasons complete the sentence "Left out: FILE, since it ...".
_UNUSED = "is among too many or too large files that your code doesn't name"
_BAD_NAME = "has a name that some systems can't hold. Rename it"
_CLASH = "has the name of another file, folder or module of the assignment"
_WORD = re.compile(r"[\w.-]+")
_LISTS_A_FOLDER = re.compile(r"(?:glob|listdir|iterdir|scandir|os\.walk)\(")


def require_little_source(files: Files) -> None:
    """Refuses more Python source than can be read quickly."""
    size = sum(len(data) for name, data in files.items() if name.endswith(".py"))
    if size > MAX_SOURCE_MB * 1_000_000:
        raise Refused(f"The submission has more than {MAX_SOURCE_MB} MB of Python source.")


class Taker:
    """Collects a submission's files under the names that its code will see."""

    def __init__(self, handed_in: Files, materials: Materials) -> None:
        self.files: Files = {}
        self._handed_in = handed_in
        self._materials = materials
        self._origins: dict[str, str] = {}  # the path that each name was taken from
        self._folders: set[str] = set()
        self._left_out: dict[str, list[str]] = defaultdict(list)  # paths, by the reason
        self._changed: list[str] = []  # provided files of which the student has another version
        # The files that got a former name back, as `data.txt` for `data-1.txt`: that name -> the
        # path.
        self._restored: dict[str, str] = {}

    def take(self, name: str, path: str, code: bytes | None = None) -> None:
        """Takes the file at `path` as `name`, or notes why not. `code` stands for a notebook."""
        data = self._handed_in[path] if code is None else code
        if name in self._materials.provided:
            if data.splitlines() != self._materials.provided[name].splitlines():
                self._changed.append(name)
            return
        reason = why_unread(data) or self._obstacle(name)
        if reason:
            self._left_out[reason].append(path)
        else:
            self.files[name] = data
            self._origins[name] = path
            self._folders.update(_folders_above(name))

    def take_the_rest(self, roots: list[str]) -> None:
        """Takes what wasn't asked for. `roots` are the folders where asked files were found."""
        answer = dict(self._origins)
        rest = sorted(self._handed_in.keys() - set(answer.values()))
        require_little_source(self.files)
        if rest or len(answer) > 1:
            self._take_beside(rest, roots, answer)

    def notes(self) -> list[str]:
        """A sentence for each reason for which something was left out."""
        notes = [
            f"Your changes to {name} don't count: the course's copy is used."
            for name in self._changed
        ]
        notes += [
            f"{shown(path)} is available to your code as {name}."
            for name, path in self._restored.items()
            if name in self.files
        ]
        for reason, paths in self._left_out.items():
            subject = "it" if len(paths) == 1 else "each"
            notes.append(f"Left out: {listed(paths)}, since {subject} {reason}.")
        return notes

    def _take_beside(self, rest: list[str], roots: list[str], answer: dict[str, str]) -> None:
        """Takes the `rest` of the paths, named relative to the answer's folder.

        `answer` maps the name of each asked file to its path.
        """

        def rank(path: str) -> tuple[bool, bool]:
            """Where names clash, what lies beside the answer wins, and then code over data."""
            return not path.startswith(tuple(roots)), not path.endswith(".py")

        for path in sorted(rest, key=rank):
            name = _name_under(path, roots)
            if name not in self._materials.settings.submit + self._materials.settings.optional:
                self.take(name, path)
            elif name in self.files and self.files[name] != self._handed_in[path]:
                self._left_out[_CLASH].append(path)
        self._take_under_imported_names({_name_under(p, roots): p for p in answer.values()})
        self._take_under_former_names(answer)
        self._keep_within_budget()

    def _take_under_imported_names(self, answer: dict[str, str]) -> None:
        """Supplies a module that the code imports under a name that no file has any more.

        That is a helper saved as `Tools (1).py`, or the answer under the name that it came with.
        """
        # For each name that a top-level file may once have had, in lower case, that file's path.
        copies = {
            former: path
            for name, path in reversed((answer | self._origins).items())
            if "/" not in name
            for former in names_for(name)
        }
        room = MAX_SOURCE_MB * 1_000_000
        sources = [data for name, data in self.files.items() if name.endswith(".py")]
        for source in sources:  # grows as copies are taken
            room -= len(source)
            if room < 0:
                break
            for module in imported_names(source):
                name = f"{module}.py"
                is_there = name in self.files or name in self._materials.provided
                # `Random.py` is not what `import random` finds on the student's machine either.
                if is_there or module in self._folders or module in sys.stdlib_module_names:
                    continue
                path = copies.pop(name.lower(), "")
                if path:
                    self.take(name, path)
                    sources.append(self._handed_in[path])

    def _take_under_former_names(self, answer: dict[str, str]) -> None:
        """Supplies `data-1.txt` as `data.txt` too, unless the code uses the name that it has.

        This happens if the code mentions `data.txt`. A name that the code builds can't be seen, so
        it also happens if the answer's own file has such a suffix, as after resubmitting to Canvas.
        """
        sources = b"\n".join(data for name, data in self.files.items() if name.endswith(".py"))
        code = decoded(sources[: MAX_SOURCE_MB * 1_000_000])
        words = set(_WORD.findall(code))
        lists_files = _LISTS_A_FOLDER.search(code)  # such code must find each file only once
        # Whether an asked file came with a suffix of copying that the spec's name for it lacks.
        is_marked = any(
            names_for(path)[-1] != names_for(path)[0] != names_for(name)[0]
            for name, path in answer.items()
        )

        def is_in_code(name: str) -> bool:
            return words.issuperset(_WORD.findall(basename(name)))

        settings = self._materials.settings
        reserved = {*settings.submit, *settings.optional, *self._materials.provided}
        claims = defaultdict(set)  # the files that may have had each name
        for name in self.files:
            if name not in answer and not is_in_code(name):
                for former in former_names(name):
                    claims[name.removesuffix(basename(name)) + former].add(name)
        for former, (name, *others) in claims.items():
            is_free = not (others or self._obstacle(former) or former in reserved)
            may_be_built = is_marked and not lists_files and not former.endswith(".py")
            if is_free and name in self.files and (is_in_code(former) or may_be_built):
                self._restored[former] = self._origins[name]
                self.take(former, self._origins[name])
                # Rename the file, where it would otherwise be copied.
                if lists_files:
                    del self.files[name]

    def _keep_within_budget(self) -> None:
        """Drops files that the code doesn't need, if their names or their sizes are a problem.

        An *unholdable* name can't be stored on some disk. The smallest files are kept first.
        """
        needed = needed_files(self.files, self._materials)
        require_little_source(needed)
        for name in unholdable([*needed, *self.files]):
            if name not in needed and name in self.files:  # a needed file makes grading a fault
                del self.files[name]
                self._left_out[_BAD_NAME].append(self._origins[name])
        spare = [name for name in self.files if name not in needed]
        room = MAX_SPARE_MB * 1_000_000
        for name in sorted(spare, key=lambda name: len(self.files[name])):
            room -= max(len(self.files[name]), _LEAST_FILE_BYTES)
            if room < 0:
                del self.files[name]
                self._left_out[_UNUSED].append(self._origins[name])

    def _obstacle(self, name: str) -> str:
        """Why no file can have this name; empty if one can."""
        parts = name.split("/")
        if (
            any(len(part.encode(errors="replace")) > MAX_NAME for part in parts)
            or len(name) > 4 * MAX_NAME
            or not name.isprintable()
            or ":" in name  # a drive, on Windows
        ):
            return _BAD_NAME
        provided = self._materials.provided
        modules = (*provided, *map(self._materials.code_file, self._materials.asked))
        if (
            name in self._folders
            or any(place in self.files for place in (name, *_folders_above(name)))
            or any(folder in provided for folder in _folders_above(name))
            or any(given.startswith(f"{name}/") for given in provided)
            or f"{name.removesuffix('/__init__.py')}.py" in modules  # a package would win
        ):
            return _CLASH
        return ""


def _folders_above(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


def _name_under(path: str, roots: list[str]) -> str:
    """A path as seen from the answer's folder, or else from the nearest folder above that."""
    above = [f"{folder}/" for root in roots for folder in reversed(_folders_above(root))]
    return path.removeprefix(next((f for f in (*roots, *above) if path.startswith(f)), ""))
