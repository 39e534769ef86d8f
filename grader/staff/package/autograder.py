"""Makes autograder.zip, which staff upload to Gradescope.

Gradescope runs the zip's `setup.sh` once to install Python and the packages, and then its
`run_autograder` for each submission. Both scripts come from templates, in which `@python` and
`@deadline` are filled in. The zip also holds the built suite and the grader's own code.
"""

from __future__ import annotations

import math
import sys
from dataclasses import replace

from packaging.utils import canonicalize_name

from grader.model.materials import Settings
from grader.model.results import Result
from grader.runtime.gradescope.container import UNFINISHED
from grader.runtime.kit.archive import zipped
from grader.runtime.reports.gradescope import results_json
from grader.runtime.sandbox.packages import parse_requirement
from grader.runtime.suite import Suite
from grader.staff import shipped_code
from grader.staff.build import SUITE_IN_ZIP
from grader.staff.package.template_files import template

_SCRIPTS = ("setup.sh", "run_autograder")
_SECONDS_TO_START_AND_END = 60


def autograder_zip(suite: Suite) -> bytes:
    """The bytes of autograder.zip: the suite, the code that grades, and Gradescope's scripts."""
    settings = replace(suite.settings, python=python_version(suite.settings))
    texts = {
        "setup.sh": template("setup.sh").replace("@python", settings.python),
        "run_autograder": template("run_autograder").replace("@deadline", str(deadline(settings))),
        "install_python.py": template("install_python.txt"),
        "requirements.txt": _requirements(spec_packages(suite), suite.pinned_packages()),
        "__main__.py": template("autograder_main.txt"),
        SUITE_IN_ZIP: replace(suite, settings=settings).dumps(),
    }
    files = {name: text.encode() for name, text in texts.items()}
    # A ready-made result that reports a fault, for a run in which grading doesn't finish.
    files["fault.json"] = results_json(Result(settings.title, fault=UNFINISHED))
    return zipped(files | shipped_code.for_gradescope(), executable=_SCRIPTS)


def python_version(settings: Settings) -> str:
    """The Python that Gradescope installs: the spec's, or else this one."""
    return settings.python or f"{sys.version_info.major}.{sys.version_info.minor}"


def deadline(settings: Settings) -> int:
    """Seconds after which `run_autograder` gives up."""
    return math.ceil(settings.limits.total_seconds) + _SECONDS_TO_START_AND_END


def spec_packages(suite: Suite) -> list[str]:
    """The spec's packages, and IPython for the magics in a notebook."""
    packages = suite.settings.packages
    names = {canonicalize_name(parse_requirement(package).name) for package in packages}
    return [*packages, "ipython"] if suite.notebooks and "ipython" not in names else packages


def _requirements(packages: list[str], pinned: dict[str, str]) -> str:
    """The text of requirements.txt: the grader's own packages, and then the spec's.

    `pinned` has the exact versions that the checks need. If the spec asks for a version of one of
    those packages, the spec wins.
    """
    wanted = [parse_requirement(package) for package in packages]
    chosen = {canonicalize_name(r.name) for r in wanted if r.specifier or r.url}
    own = template("requirements.txt").splitlines()
    own += [f"{name}=={version}" for name, version in pinned.items()]
    lines = [line for line in own if line.partition("==")[0] not in chosen]
    return "\n".join([*lines, "# The spec's `packages`", *map(str, wanted), ""])
