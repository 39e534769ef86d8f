"""What building learns from a reference that is a notebook, or a script of variables.

Most of this is called by builder.py. A notebook is graded as one Python module, so
`suite.notebooks` maps a module's file (`hw.py`) to its notebook (`hw.ipynb`). A *script of
variables* is a .py file whose answers are top-level assignments, such as `total = 42`. Both are
run piece by piece, so that one failing piece does not lose every answer.
"""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from grader.model.errors import Mistake, ReferenceFails
from grader.model.materials import module_name, python_file
from grader.model.records import Files
from grader.runtime.checks.notebook_tests.base import NotebookTest
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import Steps
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text
from grader.runtime.submission import Submission
from grader.runtime.submission.cell_map import CellMap
from grader.runtime.submission.notebooks import NotANotebook, Notebook
from grader.runtime.suite import Suite
from grader.staff.syntax import Definition, bindings, nodes_in, parsed
from grader.worker.notebook.translation import translated


def translated_files(reference: Submission, suite: Suite) -> Files:
    """The reference's files, with valid Python for each notebook."""
    for file, name in suite.notebooks.items():
        if name in reference.problems and name not in reference.absent:
            raise Mistake(f"The reference's {reference.problems[name]}", "Mend it.")
        if file != python_file(name) and name in (getattr(c, "program", "") for c in suite.checks):
            cause = f"{name} is run as the program {python_file(name)}, which is another file too."
            raise Mistake(cause, "Rename one of them.")
    return reference.files | {file: _in_python(each) for file, each in reference.notebooks.items()}


def starter_cells(starter: Files, suite: Suite) -> Files:
    """The code of the starter's notebooks, as Python."""
    code = {}
    for file, name in suite.notebooks.items():
        try:
            if name in starter:
                code[file] = _in_python(Notebook(name, starter[name]))
        except NotANotebook as reason:
            raise Mistake(f"The starter's {name} {reason}.", "Mend it.") from None
    return code


def _in_python(notebook: Notebook) -> bytes:
    """The notebook's cells as one module, with IPython's own syntax translated to Python."""
    return "".join(translated(*cell) for cell in notebook.cells()).encode()


def landmarks(reference: Files, suite: Suite) -> dict[str, list[list[str]]]:
    """For each notebook's module, the labels of cells that a check's `cell` key can name."""
    return {
        module_name(file): CellMap(reference[file]).landmarks()
        for file in suite.notebooks
        if file in reference
    }


def asked_names(suite: Suite) -> set[str]:
    """The required names, and those that the checks' code may take from a submission."""
    return {*suite.required_names, *(name for c in suite.checks for name in c.asked_names())}


def checked_names(suite: Suite) -> set[str]:
    """What the checks and the handout's examples use of a submission: `area`, or `.push`."""
    names, modules = asked_names(suite), suite.submitted_modules
    for check in suite.checks:
        for key in (*check.expression_keys, *check.transcript_keys):
            names.update(re.findall(r"\.\w+", str(getattr(check, key))))
    handout = suite.staff.get("README.md", b"").decode(errors="replace")
    names.update(re.findall(r"\.?\w+", " ".join(re.findall(">>> (.*)", handout))))
    paths = [path for check in suite.checks for path in getattr(check, "paths", ())]
    files = {path: suite.staff[path] for path in ("drivers.py", *paths) if path in suite.staff}
    for node in nodes_in(parsed(files).values()):
        if isinstance(node, ast.ImportFrom) and str(node.module).partition(".")[0] in modules:
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr if ast.unparse(node.value) in modules else f".{node.attr}")
    return names


def variable_scripts(reference: Files, suite: Suite) -> list[str]:
    """The submitted files whose answers are variables, not functions with a few constants."""
    asked, scripts = asked_names(suite), []
    submitted = {name: data for name, data in reference.items() if name in suite.settings.submit}
    for file, tree in parsed(submitted).items():
        answers = [(name, binder) for name, binder in bindings(tree) if name in asked]
        variables = [name for name, binder in answers if isinstance(binder, ast.Name)]
        has_definitions = any(isinstance(binder, Definition) for _, binder in answers)
        # Upper-case variables beside functions or classes are just constants.
        if variables and not (has_definitions and all(map(str.isupper, variables))):
            scripts.append(file)
    return scripts


def names_in_starter_notebooks(suite: Suite) -> set[str]:
    """The words of the code that students start from, such as the `np` that a set-up cell binds."""
    return set(re.findall(r"\w+", b" ".join(suite.starter_cells.values()).decode()))


def require_loads(grader: Grader) -> None:
    """Refuses a reference that hangs, or fails before it has defined all that is required.

    A notebook may have a cell that raises on purpose, to show an error.
    """
    suite = grader.suite
    is_loaded = not all(check.scripts() or check.only_reads_code for check in suite.checks)
    if not (is_loaded and (suite.notebooks or suite.variable_scripts)):
        return
    # A notebook's own tests say what they expect, so they fail by themselves if a name is lacking.
    recorded = [check for check in suite.checks if not isinstance(check, NotebookTest)]
    needed = asked_names(replace(suite, checks=recorded))
    steps = Steps(grader.reference_session())
    # With no label to stop at, this runs to the end. A *trouble* is a piece that failed: `stopped`
    # means that a limit ended it, and `unrun_names` are what it would have defined.
    steps.reach("")
    for trouble in steps.troubles():
        is_a_script = trouble.module not in suite.landmarks
        if is_a_script or trouble.failure.stopped or trouble.unrun_names & needed:
            cause = f"The reference can't be used:\n{indented(failure_text(trouble.failure))}"
            slow = " A slow cell needs more `import_seconds` under `limits`."
            fix = "Mend the reference." + (slow if trouble.failure.stopped else "")
            raise ReferenceFails(cause, fix, limit=trouble.failure.limit)
