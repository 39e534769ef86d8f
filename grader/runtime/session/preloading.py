"""Chooses the modules that are imported ahead of the student's code.

Student code can read `sys.modules`, so preloading must not reveal which submodules the reference
uses. The reference and staff's private files decide only whether a package is preloaded at all.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from grader.model.materials import Materials
from grader.model.records import Files
from grader.runtime.sandbox.interpreter import import_path
from grader.runtime.submission.usage import imported_names
from grader.wire.cells import has_cells
from grader.wire.protocol import SHELL, is_third_party

_SLOW_TO_IMPORT = {
    *("argparse", "asyncio", "csv", "dataclasses", "datetime", "decimal", "enum", "fractions"),
    *("json", "pathlib", "re", "typing"),
}
_FOR_INPUTS = {"numpy", "pandas"}  # needed to make an input, though no file imports them
_NEVER = {"ipykernel", "otter", "grader", "pytest", "hypothesis"}
_CUSTOMARY_PARTS = {
    "numpy": ["random"],
    "matplotlib": ["pyplot", "backends.backend_agg"],
    "sklearn": ["linear_model", "metrics", "model_selection", "preprocessing"],
}


def worth_preloading(materials: Materials) -> list[str]:
    """The packages that the assignment imports, and the slow modules that public files do."""
    drivers = {"drivers.py": materials.staff.get("drivers.py", b"")}
    public = [*materials.starter_code.values(), *_sources(materials.provided), *_sources(drivers)]
    modules = sorted(_SLOW_TO_IMPORT & _imported_by(public))
    if "turtle" in _imported_by([*public, *_sources(materials.reference)]):
        # Only what `turtle` needs, since importing `turtle` itself reads the job's turtle.cfg.
        modules += ["inspect", "pathlib", "grader.worker.pictures.turtles"]
    if materials.scripts:  # each run is a new job, whose main cost would be this import
        modules.append("grader.worker.run.script")
    if materials.notebooks or materials.variable_scripts:
        modules += ["grader.worker.notebook.cells", "grader.worker.notebook.translation"]
    if materials.settings.packages:
        private = [*_sources(materials.reference), *_sources(materials.staff)]
        used = (_imported_by(public + private) | _FOR_INPUTS) - _NEVER
        for package in sorted(used & installed_for(materials.settings.packages)):
            parts = [*_CUSTOMARY_PARTS.get(package, []), *_parts_named(package, public)]
            modules += [package, *(f"{package}.{part}" for part in dict.fromkeys(parts))]
    if materials.notebooks:  # after Matplotlib, which this prepares for the inline backend
        modules.append(SHELL)
    return modules


def worth_preloading_for_building(materials: Materials) -> list[str]:
    """The slow imports of the reference and its variants. No student may run in such a sandbox."""
    slow = _SLOW_TO_IMPORT & _imported_by(_sources(materials.reference))
    return [
        *sorted(slow),
        "pickle",
        "grader.worker.run.written",
        "grader.worker.variants.perturbed",
    ]


def needed_by(files: Files, preload: Sequence[str]) -> list[str]:
    """The modules of `preload` that a job with these files is likely to import."""
    modules = [name for name in preload if is_third_party(name)]
    imported = _imported_by(_sources(files)) if modules else set()
    shell = [SHELL] if any(map(has_cells, files.values())) else []
    return shell + [name for name in modules if name.partition(".")[0] in imported]


def _sources(files: Files) -> Iterator[bytes]:
    return (data for name, data in files.items() if name.endswith(".py"))


def _imported_by(sources: Iterable[bytes]) -> set[str]:
    return {name for source in sources for name in imported_names(source)}


def _parts_named(package: str, sources: list[bytes]) -> list[str]:
    """The modules of a package that these sources import, as `stats` of `scipy`."""
    pattern = rb"^(?:from|import) +%s\.([\w.]+)" % package.encode()
    return sorted({part.decode() for text in sources for part in re.findall(pattern, text, re.M)})


def installed_for(requirements: list[str], with_dependencies: bool = False) -> set[str]:
    """The top-level modules that the requirements have installed, as `sklearn`."""
    from importlib.metadata import distributions

    modules = set()
    wanted = list(requirements)
    for requirement in wanted:  # grows by the dependencies
        name = re.split(r"[^\w.-]", requirement.strip())[0]
        for found in distributions(name=name, path=import_path()):
            listing = found.read_text("RECORD") or found.read_text("top_level.txt") or ""
            modules.update(re.findall(r"^\w+", listing, re.M))
            if with_dependencies:
                wanted += [r for r in found.requires or () if r not in wanted and "extra" not in r]
    return modules
