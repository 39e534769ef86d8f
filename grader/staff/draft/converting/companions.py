"""Finds the files and the libraries that some code needs."""

from __future__ import annotations

import re
from posixpath import basename

from grader.model.records import Files
from grader.runtime.packages import installed_version
from grader.runtime.submission.usage import imported_names, top_name
from grader.staff.draft.source import packages_of

_GRADERS = ("otter-grader", "nbgrader", "gradescope-utils")


def within(folder: str, files: Files) -> Files:
    """The files below a folder, by their names in it."""
    prefix = f"{folder}/" if folder else ""
    return {
        name.removeprefix(prefix): data for name, data in files.items() if name.startswith(prefix)
    }


def used_by(code: list[bytes], files: Files) -> Files:
    """The files that the code imports or names, or whose folder it names; and so on for those."""
    found: Files = {}
    waiting = list(code)
    while waiting:
        source = waiting.pop()
        modules = set(imported_names(source))
        quoted = re.findall(r"""(?<=["'/])[^"'/\n]+(?=["'/])""", source.decode(errors="replace"))
        for name in sorted(files.keys() - found.keys()):
            is_code = name.endswith(".py")
            is_named = basename(name) in quoted or (not is_code and name.split("/")[0] in quoted)
            if is_named or (is_code and top_name(name) in modules):
                found[name] = files[name]
                if is_code:
                    waiting.append(files[name])
    return found


def packages(code: Files, requirements: bytes) -> tuple[list[str], list[str]]:
    """The installed libraries that the code imports or requirements.txt lists, and notes on that.

    A pinned version is not taken over, since building would refuse any other.
    """
    names = {_plain(name) for name in packages_of(code)}
    notes = []
    for line in requirements.decode(errors="replace").splitlines():
        written = line.partition("#")[0].strip()
        name = _plain(re.split(r"[^\w.-]", written)[0])
        if not written or name in _GRADERS:
            continue
        if name and installed_version(name):
            names.add(name)
        if name not in names or name != _plain(written):
            notes.append(
                f"requirements.txt has `{written}`. If that matters, put it in `packages`."
            )
    return sorted(names.difference(_GRADERS)), notes


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
