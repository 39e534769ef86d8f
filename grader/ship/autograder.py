"""The zip that Gradescope takes."""

from __future__ import annotations

import math
import sys
from dataclasses import replace

from packaging.utils import canonicalize_name

from grader.build import SUITE_IN_ZIP
from grader.materials import Settings
from grader.reports.gradescope import results_json
from grader.results import Result
from grader.run.packages import parse_requirement
from grader.ship import sources
from grader.ship.archive import zipped
from grader.ship.container import UNFINISHED
from grader.suite import Suite

_SCRIPTS = ("setup.sh", "run_autograder")
_MODULES = (
    "grid/*.py",
    *(f"ship/{n}.py" for n in ("__init__", "attempts", "container", "metadata")),
)
_SECONDS_TO_START_AND_END = 60


def autograder_zip(suite: Suite) -> bytes:
    settings = replace(suite.settings, python=python_version(suite.settings))
    texts = {
        "setup.sh": sources.template("setup.sh").replace("@python", settings.python),
        "run_autograder": sources.template("run_autograder").replace(
            "@deadline", str(deadline(settings))
        ),
        "install_python.py": sources.template("install_python.txt"),
        "requirements.txt": _requirements(settings.packages),
        "__main__.py": sources.template("autograder_main.txt"),
        SUITE_IN_ZIP: replace(suite, settings=settings).dumps(),
    }
    files = {name: text.encode() for name, text in texts.items()}
    files["fault.json"] = results_json(Result(settings.title, fault=UNFINISHED))
    return zipped(files | sources.run_half(*_MODULES), executable=_SCRIPTS)


def python_version(settings: Settings) -> str:
    return settings.python or f"{sys.version_info.major}.{sys.version_info.minor}"


def deadline(settings: Settings) -> int:
    """Seconds after which `run_autograder` gives up."""
    return math.ceil(settings.limits.total_seconds) + _SECONDS_TO_START_AND_END


def _requirements(packages: list[str]) -> str:
    """Where the spec asks for a version of one of the grader's own, the spec wins."""
    wanted = [parse_requirement(package) for package in packages]
    chosen = {canonicalize_name(r.name) for r in wanted if r.specifier or r.url}
    own = sources.template("requirements.txt").splitlines()
    lines = [line for line in own if line.partition("==")[0] not in chosen]
    return "\n".join([*lines, "# The spec's `packages`", *map(str, wanted), ""])
