"""The kit's files that start the checker: `check.py`, its page, and a service's own file.

A *service* is a place that runs the visible checks whenever a student pushes to their repository.
"""

from __future__ import annotations

import shlex

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.kit.contents import PAGE, RUNNER, Contents
from grader.runtime.submission.reading import TOOL_MARK
from grader.staff.package.autograder import spec_packages
from grader.staff.package.template_files import template

SERVICES = {
    "github": (".github/workflows/check.yml", "under Actions, on the Summary page of the last run"),
    "gitlab": (".gitlab-ci.yml", "under Build, Pipelines, in the Tests tab of the last pipeline"),
    "classroom50": ("autograder.py", "under Releases"),
}
"""For each service, the file that it runs, and where a student finds the report."""


def tools(contents: Contents, course_files: Files) -> Files:
    """The files to add to a kit. A file of the course's own keeps its name."""
    suite = contents.suite
    taken = {*course_files, *suite.settings.submit, *suite.settings.optional}
    texts = {RUNNER: template("check.txt"), PAGE: _page(contents, RUNNER not in taken)}
    if contents.service:
        name = SERVICES[contents.service][0]
        if name in taken:
            cause = f"The assignment has a file {name}, and {contents.service} needs that name."
            raise Mistake(cause, "Rename the assignment's file.")
        texts[name] = _service_file(contents)
    return {
        name: (TOOL_MARK + b"\n" if name.endswith(".py") else b"") + text.encode()
        for name, text in texts.items()
        if name not in taken
    }


def _page(contents: Contents, has_runner: bool) -> str:
    suite = contents.suite
    run = "Open a terminal in this folder, and type `python check.pyz`."
    options = ""
    if has_runner:
        run = (
            "Open `check.py` in your editor, such as Thonny, IDLE or VS Code, and press Run (F5).\n"
            "   Or type `python check.py` in a terminal."
        )
        options = 'With the Run button, write it at the top of `check.py`: `OPTIONS = "--all"`.\n'
    hand_in = (
        "Use the option `--pack`, which writes `submission.zip` into this folder. Upload that\n"
        "file where your course collects work. Pack again after every change."
    )
    if contents.service:
        hand_in = (
            "Commit your work, and push it. Each push runs these checks again. The report is on\n"
            f"your repository's web page, {SERVICES[contents.service][1]}.\n"
            "Staff grade what you have pushed, and may run further checks."
        )
    page = template("how_to_check.txt")
    if suite.notebooks:
        page = template("how_to_check_notebook.txt")
        if not contents.service:
            hand_in = hand_in.replace("Use the option `--pack`", "Save, and run `selfcheck.pack()`")
    # Double quotes protect a requirement such as `numpy>=2` in every system's shell.
    packages = " ".join(f'"{name}"' for name in spec_packages(suite))
    files = ", ".join(f"`{name}`" for name in suite.settings.submit)
    page = page.replace("@run", run).replace("@options", options).replace("@packages", packages)
    return page.replace("@hand_in", hand_in).replace("@files", files)


def _service_file(contents: Contents) -> str:
    suite = contents.suite
    pinned = suite.pinned_packages()
    for_checks = sorted({name for check in suite.checks for name in check.packages})
    packages = spec_packages(suite) + [
        f"{name}=={pinned[name]}" if name in pinned else name for name in for_checks
    ]
    install = shlex.join(["python", "-I", "-m", "pip", "install", *packages])
    text = template(f"{contents.service}.txt").replace("@python", contents.python)
    text = text.replace("@install", install if packages else "# The checks need no packages.")
    return text.replace("@packages", repr(packages))
