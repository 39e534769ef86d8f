"""Whether student code finds the spec's `packages` on this machine."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import TYPE_CHECKING

from grader.model.errors import Mistake
from grader.runtime.sandbox.interpreter import import_path

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def require_packages(requirements: list[str]) -> None:
    """Refuses unless each requirement is installed, in a version that it allows."""
    lacks = {text: _lack(text) for text in requirements}
    _refuse({text: lack for text, lack in lacks.items() if lack})


def require_installed(requirements: list[str]) -> None:
    """Refuses unless each requirement is installed, in whatever version.

    This is for the kit, which has only the standard library and so can't compare versions, nor
    tell whether a requirement with a marker applies.
    """
    names = {text: re.split(r"[^\w.-]", text.strip())[0] for text in requirements}
    _refuse(
        {
            text: f"{name} isn't installed"
            for text, name in names.items()
            if ";" not in text and installed_version(name) is None
        }
    )


def installed_stamp() -> str:
    """A text that changes when a package is installed, removed or replaced."""
    stamps = []
    for folder in import_path():
        for name in sorted(set(os.listdir(folder)) - {"__pycache__"}):
            stamps.append(name)
            if name.endswith(".dist-info"):
                with contextlib.suppress(OSError):
                    stamps.append(str(os.stat(f"{folder}/{name}/METADATA").st_mtime_ns))
    return " ".join(stamps)


def parse_requirement(text: str) -> Requirement:
    """An entry of `packages`, parsed."""
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        return Requirement(text)
    except InvalidRequirement as error:
        cause = f"An entry of `packages` is not a requirement: {error}"
        raise Mistake(cause, "Write it like `numpy==2.2.6`.") from None


def _lack(text: str) -> str:
    """Why a requirement isn't met. Empty if it is."""
    requirement = parse_requirement(text)
    if requirement.marker and not requirement.marker.evaluate():
        return ""
    version = installed_version(requirement.name)
    if version is None:
        return f"{requirement.name} isn't installed"
    if not requirement.specifier.contains(version, prereleases=True):
        return f"{requirement.name} is at version {version}"
    return ""


def installed_version(name: str) -> str | None:
    """The version in the folders that a job imports from, which are fewer than this process's."""
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name=name, path=import_path())), None)


def _refuse(lacks: dict[str, str]) -> None:
    if lacks:
        # Double quotes serve on Windows too.
        quoted = ['"' + text.replace('"', "'") + '"' for text in lacks]
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise Mistake(
            f"This assignment needs {', '.join(lacks)}, but here {' and '.join(lacks.values())}.",
            f"Run: {python} -m pip install {' '.join(quoted)}",
        )
