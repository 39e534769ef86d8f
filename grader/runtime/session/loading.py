"""Has a job import the names that a check needs, and explains why one can't be loaded."""

from __future__ import annotations

import builtins
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from grader.model.materials import Materials, module_name
from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.session.failures import Explainer, strip_addresses, suggestion
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf, read_reply
from grader.runtime.submission import Submission
from grader.runtime.submission.cell_map import Progress
from grader.wire.cells import UNBEGUN, has_cells
from grader.wire.protocol import DRIVERS

_LOADING = OneOf(
    {"ready": bool},
    {"importing": str},
    {"cell": int},
    {"statement": int},
    {"missing": str, "near": [str]},
    {
        "unimportable": str,
        "absent": OneOf(str, None),
        "error": ERROR,
        "undefined?": str,
        **OBSERVED,
    },
)


class Hung(Failed):
    """A statement of a notebook, or of a script of variables, hung or crashed."""

    def __init__(self, failure: Failure, module: str, line: int) -> None:
        super().__init__(failure)
        self.module = module
        self.line = line


class Loader:
    """Knows one submission's files and modules. It is the trusted end of `worker.imports.load`."""

    def __init__(self, materials: Materials, submission: Submission) -> None:
        self.materials = materials
        self.submission = submission
        self.files = {**submission.files, **materials.provided}
        self.explain = Explainer(self.files, materials.settings.limits)
        self.stuck: dict[str, Failure] = {}  # modules that hung or crashed on import
        self._seconds = materials.settings.limits.import_seconds
        self.stepped = self._stepped_modules()

    def files_for(self, names: Collection[str]) -> Files:
        """The files of a job that needs these names: `drivers.py` too, if one is a driver."""
        if any(self.materials.staff_names.get(name) == DRIVERS for name in names):
            return {**self.files, f"{DRIVERS}.py": self.materials.staff["drivers.py"]}
        return self.files

    def reach(self, progress: Progress) -> None:
        """Sets how far the jobs that follow run a notebook."""
        self.submission = replace(self.submission, progress=progress)

    def begun_modules(self) -> list[str]:
        """The modules that are run in steps, without the notebooks whose turn has not come."""
        until = self.submission.progress.until
        return [module for module in self.stepped if until.get(module) != list(UNBEGUN)]

    def request_cells(self, job: Job) -> None:
        """Tells a job which modules are run in steps, and how far."""
        if self.stepped:
            progress = self.submission.progress
            job.request(
                "notebook.cells.plan",
                modules=self.stepped,
                until=progress.until,
                skipped=progress.skipped,
            )

    def request(
        self,
        job: Job,
        names: Collection[str],
        lenient: Collection[str] = (),
        borrowed: dict[str, str] | None = None,
    ) -> None:
        """Asks the job to import these names. A `lenient` one may be missing."""
        candidates = {name: self._modules_for(name) for name in names}
        wanted = {name: modules for name, modules in candidates.items() if modules}
        job.request(
            "imports.load",
            wanted=wanted,
            required=[name for name in wanted if name in self.materials.required_names],
            lenient=list(lenient),
            stuck=list(self.stuck),
            seconds=self._seconds,
            borrowed=borrowed or {},
        )

    def wait(self, job: Job) -> None:
        """Waits until the job has started and has the names. Fails if a name can't be loaded."""
        job.await_start()
        job.allow(self._seconds)
        module, line = "", 0
        try:
            while True:
                match read_reply(job.line(), _LOADING):
                    case {"importing": str(module)}:
                        line = 0
                    case {"cell": int(start)} if module in self.stepped and start > line:
                        job.allow(self._seconds)  # each cell has a budget of its own
                        line = start
                    case {"cell": int(start)} | {"statement": int(start)}:
                        line = max(line, start) if module in self.stepped else 0
                    case {"missing": str(name), "near": near}:
                        raise Failed(self._missing(name, near))
                    case {"ready": _}:
                        return
                    case reply:
                        raise Failed(self._unimportable(reply))
        except Stopped as stop:
            if stop.why == "deadline" or not module:
                raise
            if line:
                failure = self.explain.stopped_at(self.stepped[module]["file"], line, stop)
                raise Hung(failure, module, line) from stop
            failure = self.explain.stuck_on_import(self._file_of(module), stop)
            self.stuck[module] = failure
            raise Failed(failure) from stop

    def homes_of(self, names: Collection[str]) -> list[str]:
        """The modules in which these names are first looked for."""
        return list(dict.fromkeys(home for name in names for home in self._modules_for(name)[:1]))

    def require_file(self, path: str) -> None:
        """Fails unless the submission has this file or folder, which the spec asks for."""
        if path in self.submission.problems:
            general = f"{path} is missing." if path in self.submission.absent else ""
            raise Failed(Failure(self.submission.problems[path], general, kind="missing"))

    def require_module(self, module: str) -> None:
        """Fails if the submission lacks this module, or the module is known to hang on import."""
        for path in self.submission.problems:
            if module_name(self.materials.code_file(path)) == module:
                self.require_file(path)
        if module in self.stuck:
            raise Failed(self.stuck[module])

    def _stepped_modules(self) -> dict[str, dict[str, Any]]:
        """How the worker is to run each notebook and each script of variables."""
        materials, modules = self.materials, {}
        for file in map(materials.code_file, materials.asked):
            data = self.submission.files.get(file, b"")
            if has_cells(data) or (data and file in materials.variable_scripts):
                modules[module_name(file)] = {
                    "file": file,
                    "is_notebook": has_cells(data),
                    "as_main": file in materials.notebooks,
                    "prelude": materials.settings.before_each_cell,
                }
        return modules

    def _modules_for(self, name: str) -> list[str]:
        materials = self.materials
        if name in materials.staff_names:
            return [materials.staff_names[name]]
        if name not in materials.required_names and hasattr(builtins, name):
            return []
        home = materials.module_of.get(name) or next(iter(materials.submitted_modules), "")
        self.require_module(home)
        absent = {home, *map(module_name, self.submission.problems)}
        return [home, *(module for module in materials.submitted_modules if module not in absent)]

    def _missing(self, name: str, near: list[str]) -> Failure:
        name = strip_addresses(name, 100)
        home = self._file_of(self.materials.module_of.get(name, "Your code"))
        if not self.files.get(home, b"absent").strip():
            return Failure(f"{home} is empty.", kind="missing")
        others = [other for other in near if other not in self.materials.required_names]
        advice, meant = suggestion(name, others)
        # The reference has this name, so the typo is in the student's code and not in the spec.
        if meant and name in self.materials.module_of:
            advice = f"It has `{meant[0]}`. If that is a misspelling, rename it to `{name}`."
        return Failure(
            f"{home} doesn't define `{name}`.",
            detail=advice,
            kind="missing",
            names=meant,
            undefined=name,
        )

    def _unimportable(self, reply: dict[str, Any]) -> Failure:
        if reply["absent"]:
            self.require_module(reply["absent"])
        module = self._file_of(strip_addresses(reply["unimportable"], 100))
        failure = self.explain.unimportable(module, reply["error"])
        if "undefined" in reply:
            name = strip_addresses(reply["undefined"], 100)
            summary = f"{module} asks for input when it is imported, before it defines `{name}`."
            failure = replace(failure, summary=summary)
        return self.explain.observed(failure, reply)

    def _file_of(self, module: str) -> str:
        if module == DRIVERS:
            return "drivers.py"
        if f"{module}.py" in self.materials.notebooks:
            return self.materials.notebooks[f"{module}.py"]
        is_a_file = any(
            f"{module}.py" in files for files in (self.submission.files, self.materials.provided)
        )
        return f"{module}.py" if is_a_file else strip_addresses(module, 100)
