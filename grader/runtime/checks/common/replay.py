"""Builds a *replay*: a plain script that repeats one failing case, for a student's debugger.

`trials/replay.py` and `programs/replay.py` add the lines of their kinds of case to a `Script`. The
kit writes the text to a file when a student gives `--replay`.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from grader.runtime.checks.common.expressions import names_in
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.checks.common.replay_pieces import HELPERS, OPENING, TEXT_PARTS
from grader.runtime.compare.display import display
from grader.runtime.compare.matching import Matching
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.compare.values import change
from grader.runtime.compare.written import Written
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session

_LONGEST_VALUE = 100_000
_MOST_OUTPUT_LINES = 40
# The import for each name that the text of a standard value may have.
_STANDARD = {
    "datetime": "import datetime",
    "Fraction": "from fractions import Fraction",
    "Decimal": "from decimal import Decimal",
    **{name: f"from math import {name}" for name in ("inf", "nan")},
    **{
        name: f"from collections import {name}"
        for name in ("Counter", "OrderedDict", "defaultdict", "deque")
    },
}


class Unreplayable(Exception):
    """A plain script can't repeat or judge this case."""


class Script:
    """The lines of a replay so far. `text` adds the imports and helpers that the lines need."""

    def __init__(self, session: Session, matching: Matching, tolerance: Tolerance) -> None:
        self._session, self._matching, self._tolerance = session, matching, tolerance
        self._imports: dict[str, None] = {}
        self._lines: list[str] = []
        self._depth = 0
        # How far rounding may move a float, and a printed float.
        self.noise = self.text_noise = 0.0
        self.has_exact_ints = True

    def add(self, *lines: str) -> None:
        """Adds lines to the case."""
        self._lines += ["    " * self._depth + line for line in lines]

    @contextlib.contextmanager
    def block(self, heading: str) -> Iterator[None]:
        """Indents the lines that are added meanwhile under `heading`, unless that is empty."""
        self.add(*filter(None, [heading]))
        self._depth += bool(heading)
        yield
        self._depth -= bool(heading)

    def import_name(self, name: str, module: str) -> None:
        """Imports a name from a module, or the module itself if the name stands for that."""
        if f"{module}.py" in self._session.submission.notebooks:
            raise Unreplayable
        is_module = name == module.partition(".")[0] and not self._defines(module, name)
        self._imports[f"import {module}" if is_module else f"from {module} import {name}"] = None

    def literal(self, value: Any) -> str:
        """Python for a value of staff's. The text is evaluated here, to make sure of it."""
        text, scope = display(value, _LONGEST_VALUE), {}
        try:
            for name in names_in(text):
                for module in self._session.materials.provided_modules:
                    if self._defines(module, name):
                        scope[name] = getattr(self._session.staff.provided_module(module), name)
                        self.import_name(name, module)
                if name in _STANDARD and name not in scope:
                    exec(_STANDARD[name], scope)
                    self._imports[_STANDARD[name]] = None
            is_faithful = text.startswith("lambda") or not change(value, eval(text, scope))
        except Exception:
            is_faithful = False
        if not is_faithful:
            raise Unreplayable
        return text

    def lay(self, files: InputFiles) -> None:
        """Adds the lines that write a case's input files."""
        self.add(*(f"lay_file({name!r}, {content!r})" for name, content in files.items()))

    def terminal(self, typed: str, own: ExpectedOutput, every: Sequence[ExpectedOutput]) -> str:
        """The `with` line that types the input. `every` has the outputs of the check's cases."""
        arguments = [repr(typed)] if typed else ['""']
        if own.has_prompts:
            arguments.append("keeps_prompts=True")
        elif typed:
            lines = (line for output in every for line in output.text.splitlines())
            shapes = dict.fromkeys(re.sub(r"[-.\d]", "", line).strip() for line in lines)
            outputs = [shape for shape in shapes if shape][:_MOST_OUTPUT_LINES]
            arguments += [f"due={own.before_line!r}", f"outputs={outputs!r}"]
        return f"with Terminal({', '.join(arguments)}) as terminal:"

    def require_printed(self, right: Sequence[ExpectedOutput]) -> None:
        """Adds a test that the terminal shows one of the right outputs."""
        texts = dict.fromkeys(text for output in right for text in output.right_texts())
        self.add(f"require_text(terminal.printed, {', '.join(map(repr, texts))})")

    def require_written(self, written: Written) -> None:
        """Adds a test for each file that the reference writes or removes."""
        for name, entry in written.items():
            if entry["kind"] == "text":
                self.add(f"require_file({name!r}, {entry['content']!r})")
            elif entry["kind"] == "removed":
                self.add(f"require(not os.path.exists({name!r}), {f'{name} is still there.'!r})")
            elif entry["kind"] != "folder":
                raise Unreplayable

    def require_condition(
        self, holds: str, origins: dict[str, str], asserting: Collection[str]
    ) -> None:
        """Adds a test of a condition, whose variables have been set."""
        for name in sorted(names_in(holds) & origins.keys()):
            self.import_name(name, origins[name])
        holds = holds.strip()
        for name in sorted(names_in(holds).intersection(asserting)):
            # This predicate judges by `assert`, and so returns None if it is satisfied.
            holds = re.sub(rf"\b{name}\(", f"(lambda *a, **k: {name}(*a, **k) is None)(", holds)
        self.add(f"require(({holds}), {f'This should be true: {holds}'!r})")

    def text(self) -> str:
        """The script, with `@folder` in place of the path to the student's work."""
        case = "\n".join([*self._imports, "", *self._lines, 'print("The case passes.")'])
        helpers = ""
        for name, helper in HELPERS.items():
            if f"{name}(" in case + helpers:
                helpers += f"\n{helper}"
        match, tolerance = self._matching.match, self._tolerance
        is_rounded = match == "exact" and (self.text_noise or self._matching.tolerance)
        settings = {
            "parts": TEXT_PARTS["rounded" if is_rounded else match],
            "relative": repr(tolerance.relative),
            "absolute": repr(max(tolerance.absolute, self.noise, self.text_noise)),
            "ints": "" if self.has_exact_ints else ", {int}",
        }
        helpers = re.sub(r"@(\w+)", lambda found: settings.get(found[1], found[0]), helpers)
        # The course's own code may use the grid library, which students have only in the checker.
        course = self._session.materials.staff | self._session.materials.provided
        if any(re.search(rb"(?m)^\s*(from|import) grader\b", code) for code in course.values()):
            helpers += '\n\nsys.path.append(os.path.join(WORK, "check.pyz"))\n'
        return f"{OPENING}{helpers}\n\n# The case\n{case}\n"

    def _defines(self, module: str, name: str) -> bool:
        files = self._session.files | self._session.materials.staff
        code = files.get(f"{module.replace('.', '/')}.py", b"")
        return bool(re.search(rf"(?m)^(?:(?:def|class) +{name}\b|{name} *=)".encode(), code))
