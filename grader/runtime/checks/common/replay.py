"""Builds a *replay*: a plain script that repeats one failing case, for a student's debugger.

`trials/replay.py` and `programs/replay.py` call `scripted`, and add the lines of their kinds of
case to its `Script`. The kit writes the text to a file when a student gives `--replay`.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Protocol

from grader.runtime.checks.common.expressions import names_in
from grader.runtime.checks.common.input_files import InputFiles
from grader.runtime.checks.common.replay_pieces import DATA_RULE, HELPERS, OPENING, TEXT_PARTS
from grader.runtime.compare.display import display
from grader.runtime.compare.matching import Matching
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.runtime.compare.values import change
from grader.runtime.compare.written import Written
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session
from grader.runtime.submission.cell_map import CellMap
from grader.wire.cells import has_cells
from grader.wire.own_objects import OWN, own_class

_LONGEST_VALUE = 100_000
_MOST_OUTPUT_LINES = 40
# The import for each name that the text of a standard value may have.
_STANDARD = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "datetime": "import datetime",
    "Fraction": "from fractions import Fraction",
    "Decimal": "from decimal import Decimal",
    **{name: f"from math import {name}" for name in ("inf", "nan")},
    **{
        name: f"from collections import {name}"
        for name in ("Counter", "OrderedDict", "defaultdict", "deque")
    },
}


class Replayed(Protocol):
    """What a script needs to know of a check."""

    @property
    def timeout(self) -> float: ...
    @property
    def tolerance(self) -> float | Tolerance | None: ...
    @property
    def matching(self) -> Matching: ...
    @property
    def player_call(self) -> str: ...
    def has_chance(self) -> bool: ...


class Unreplayable(Exception):
    """A plain script can't repeat or judge this case."""


def scripted(
    check: Replayed,
    session: Session,
    was_stopped: bool,
    write: Callable[[Script], None],
) -> str:
    """The script whose case `write` adds. Empty if no plain script can repeat that case."""
    script = Script(check, session)
    if was_stopped:
        script.add(f"limit_cpu_time({check.timeout:g})")
    with contextlib.suppress(Unreplayable):
        write(script)
        return script.text()
    return ""


def renamed(source: str, names: dict[str, str]) -> str:
    """The source with other names for some of its variables."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree) if names else source


class Script:
    """The lines of a replay so far. `text` adds the imports and helpers that the lines need."""

    def __init__(self, check: Replayed, session: Session) -> None:
        self._check, self._session = check, session
        self._imports: dict[str, None] = {}
        self._lines: list[str] = []
        self._depth = 0
        # How far rounding may move a float, and a printed float.
        self.noise = self.text_noise = 0.0
        self.leeway = Leeway(exact_ints=True)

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

    @contextlib.contextmanager
    def seeded(self, seed: int, varying: str) -> Iterator[None]:
        """Seeds `random` for the lines that are added meanwhile.

        If the expression `varying` is given, they repeat, and its value must not stay the same.
        """
        if not varying:
            self.add(*[f"random.seed({seed})"] * self._check.has_chance())
            yield
            return
        self.add("answers = set()")
        with self.block(f"for repeat in range({getattr(self._check, 'repeat', 1)}):"):
            self.add(f"random.seed({seed} + repeat)")
            yield
            self.add(f"answers.add(repr({varying}))")
        self.add('require(len(answers) > 1, "The answer should vary.")')

    def notebook(self, file: str) -> str:
        """The name of the notebook that stands for this Python file, if one does."""
        if self._session.submission.progress.skipped:  # the check leaves out statements that hang
            raise Unreplayable
        code = self._session.files.get(file, b"")
        return CellMap(code).name if has_cells(code) else ""

    def import_name(self, name: str, module: str) -> None:
        """Imports a name from a module, or the module itself if the name stands for that."""
        if notebook := self.notebook(f"{module}.py"):
            until = self._session.submission.progress.until.get(module)
            self._imports[f"sys.modules[{module!r}] = run_notebook({notebook!r}, {until})"] = None
        is_module = name == module.partition(".")[0] and not self._defines(module, name)
        self._imports[f"import {module}" if is_module else f"from {module} import {name}"] = None

    def literal(self, value: Any) -> str:
        """Python for a value of staff's. The text is evaluated here, to make sure of it."""
        text, labels = display(value, _LONGEST_VALUE), getattr(self._check, "fields", {})
        # An object of the student's own class is expected only to have certain attributes.
        scope: dict[str, Any] = {label: functools.partial(_own_object, label) for label in labels}
        try:
            for name in names_in(text) - labels.keys():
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
        return renamed(text, dict.fromkeys(labels, "types.SimpleNamespace"))

    def lay(self, files: InputFiles) -> None:
        """Adds the lines that write a case's input files."""
        self.add(*(f"lay_file({name!r}, {content!r})" for name, content in files.items()))

    def player(self, origins: dict[str, str], *, ends_input: bool) -> str:
        """The `with` line that lets the check's player type the input."""
        call = self._check.player_call
        self.import_used(call, origins)
        return f"with Player(lambda program: ({call.strip()}), {ends_input=}) as terminal:"

    def import_used(self, source: str, origins: dict[str, str]) -> None:
        """Imports what an expression takes from staff's modules."""
        for name in sorted(names_in(source) & origins.keys()):
            self.import_name(name, origins[name])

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
        self.import_used(holds, origins)
        holds = holds.strip()
        for name in sorted(names_in(holds).intersection(asserting)):
            # This predicate judges by `assert`, and so returns None if it is satisfied.
            holds = re.sub(rf"\b{name}\(", f"(lambda *a, **k: {name}(*a, **k) is None)(", holds)
        self.add(f"require(({holds}), {f'This should be true: {holds}'!r})")

    def text(self) -> str:
        """The script, with `@folder` in place of the path to the student's work."""
        case = "\n".join([*self._imports, "", *self._lines, 'print("The case passes.")'])
        matching, tolerance = self._check.matching, Tolerance.of(self._check.tolerance)
        is_rounded = matching.match == "exact" and (self.text_noise or matching.tolerance)
        has_data = self._session.materials.settings.packages or re.search(r"\b(np|pd)\.", case)
        settings = {
            "parts": TEXT_PARTS["rounded" if is_rounded else matching.match],
            "relative": repr(tolerance.relative),
            "absolute": repr(max(tolerance.absolute, self.noise, self.text_noise)),
            "ints": "" if self.leeway.exact_ints or self._check.tolerance is None else ", {int}",
            "data": DATA_RULE if has_data else "",
            "ignored": repr(
                [*self.leeway.ignored]
                + ["dtype"] * (not self.leeway.same_dtype)
                + ["names"] * (not self.leeway.same_names)
            ),
        }
        helpers = ""
        for name, helper in HELPERS.items():
            if re.search(rf"\b{name}[()]", case + helpers):
                filled = re.sub(r"@(\w+)", lambda at: settings.get(at[1], at[0]), helper)
                helpers = f"\n{filled}{helpers}"
        # The course's own code may use the grid library, which students have only in the checker.
        course = self._session.materials.staff | self._session.materials.provided
        if any(re.search(rb"(?m)^\s*(from|import) grader\b", code) for code in course.values()):
            helpers += '\n\nsys.path.append(os.path.join(WORK, "check.pyz"))\n'
        return f"{OPENING}{helpers}\n\n# The case\n{case}\n"

    def _defines(self, module: str, name: str) -> bool:
        files = self._session.files | self._session.materials.staff
        code = files.get(f"{module.replace('.', '/')}.py", b"")
        return bool(re.search(rf"(?m)^(?:(?:def|class) +{name}\b|{name} *=)".encode(), code))


def _own_object(label: str, /, **fields: Any) -> object:
    instance = own_class(OWN + label)()
    vars(instance).update(fields)
    return instance
