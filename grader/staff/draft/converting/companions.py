"""Finds the files and the libraries that some code needs.

The converters of `grader new --from` use this to decide which files go with a solution or a
test. If a test has `import shapes` and `open("data/a.csv")`, `used_by` picks shapes.py and
data/a.csv. The code is only searched as text, and never run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from posixpath import basename, normpath

from grader.model.records import Files
from grader.runtime.sandbox.packages import installed_version
from grader.runtime.submission.usage import imported_names, top_name
from grader.staff.draft.solution import packages_of

# A word that marks a file or a folder as staff's solution, as in `hw1_solution.py`.
SOLUTION_NAME = re.compile(
    r"(?<![a-z])(solutions?|solved|solns?|sol|reference|ref|answers?|key|model)(?![a-z])", re.I
)
_GRADERS = ("otter-grader", "nbgrader", "gradescope-utils")


def within(folder: str, files: Files) -> Files:
    """The files below a folder, by their names in it."""
    prefix = f"{folder}/" if folder else ""
    return {
        name.removeprefix(prefix): data for name, data in files.items() if name.startswith(prefix)
    }


def below(paths: Iterable[str], files: Files) -> Files:
    """The files that have one of these paths, or lie in such a folder."""
    prefixes = tuple(f"{normpath(path)}/".removeprefix("./") for path in paths)
    return {name: data for name, data in files.items() if f"{name}/".startswith(prefixes)}


def used_by(code: list[bytes], files: Files) -> Files:
    """The files that the code imports or names, or whose folder it names; and so on for those.

    `"data/a.csv"` names that file alone, and `"a.csv"` names no file of another folder.
    """
    sources = code
    found: Files = {}
    while True:
        modules = {module for source in sources for module in imported_names(source)}
        text = b"\n".join(sources).decode(errors="replace")
        paths = {name for name in files if re.search(f"[\"'/]{re.escape(name)}[\"']", text)}
        # Remove whole paths that were matched, so that their parts don't count as names too.
        for path in sorted(paths, key=len, reverse=True):
            text = text.replace(path, "") if "/" in path else text
        quoted = set(re.findall(r"""(?<=["'/])[^"'/\n]+(?=["'/])""", text))
        used = {
            name: files[name]
            for name in sorted(files)
            if name in paths or name in found or _is_used(name, quoted, modules)
        }
        if used.keys() == found.keys():
            return found
        found = used
        sources = code + [data for name, data in found.items() if name.endswith(".py")]


def _is_used(name: str, quoted: set[str], modules: set[str]) -> bool:
    """Whether a file is imported, or is reached through its folder's name or its package."""
    is_code, is_named = name.endswith(".py"), basename(name) in quoted
    if top_name(name) in modules and (is_code or is_named):
        return True
    return name.split("/")[0] in quoted and (is_named or not is_code)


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
