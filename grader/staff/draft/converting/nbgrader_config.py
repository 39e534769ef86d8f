"""Reads the settings of an nbgrader course that decide what students get, without running them.

A course can change the *delimiters* that enclose solutions and hidden tests, and can keep files
from students with `ignore` and `include`. The nbgrader converter must follow those settings, or
an answer could end up in the starter.
"""

from __future__ import annotations

import ast
from fnmatch import fnmatch
from posixpath import basename, join, normpath
from typing import Any

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.staff.draft.converting.otter_master import settings_in
from grader.staff.syntax import parsed

CONFIGS = ("nbgrader_config.py", "nbgrader_config.json")
_DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",  # the spelling is nbgrader's
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
}
_DEFAULTS = _DELIMITERS | {"ignore": ["feedback"], "include": ["*"]}


class CourseConfig:
    """The settings in an assignment's folder and the folders above it. The nearest count."""

    def __init__(self, folder: str, files: Files) -> None:
        self._values: dict[str, Any] = dict(_DEFAULTS)
        # The folder and its ancestors, of which 50 is more than any real path has.
        above = [normpath(join(folder, *[".."] * up)) for up in range(50)]
        for path in [normpath(join(each, name)) for each in reversed(above) for name in CONFIGS]:
            if path in files and path.endswith(".py"):
                self._read(parsed({path: files[path]})[path], path)
            elif path in files:
                for section in settings_in(files[path].decode()).values():
                    self._values |= section if isinstance(section, dict) else {}

    def with_usual_delimiters(self, text: str) -> str:
        """The text with each delimiter's line replaced by the default, like `### BEGIN
        SOLUTION`.
        """
        marks = [(self._values[key], usual) for key, usual in _DELIMITERS.items()]
        marks += [(usual, usual) for usual in _DELIMITERS.values()]
        lines = []
        for line in text.split("\n"):
            mark = next((usual for own, usual in marks if own in line), None)
            lines.append(f"{line.removesuffix(line.lstrip())}### {mark}" if mark else line)
        return "\n".join(lines)

    def releases(self, path: str) -> bool:
        """Whether nbgrader copies this file of the assignment's folder for students."""
        ignored = [*self._values["ignore"], *CONFIGS]
        if any(fnmatch(part, pattern) for part in path.split("/") for pattern in ignored):
            return False
        return any(fnmatch(basename(path), pattern) for pattern in self._values["include"])

    def _read(self, tree: ast.Module, path: str) -> None:
        """Takes plain assignments, and refuses any other statement about one of the settings."""
        for statement in tree.body:
            try:
                match statement:
                    case ast.Assign([ast.Attribute(attr=key)], value) if key in _DEFAULTS:
                        self._values[key] = ast.literal_eval(value)
                    case _ if _mentions_a_setting(statement):
                        raise ValueError
            except ValueError:
                raise Mistake(
                    "This decides what students get, and can't be read without running it.",
                    'Assign plain values, as in `c.CourseDirectory.ignore = ["*.key"]`.',
                    place=f"{path}:{statement.lineno}",
                ) from None


def _mentions_a_setting(statement: ast.stmt) -> bool:
    code = ast.unparse(statement)
    attributes = {node.attr for node in ast.walk(statement) if isinstance(node, ast.Attribute)}
    words = ("_delimeter", "load_subconfig")
    return bool(attributes & _DEFAULTS.keys()) or any(word in code for word in words)
