"""The first code that a sandbox runs. It serves the worker's modules from memory, so that no file
of the grader need be readable in there."""

from __future__ import annotations

import marshal
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class _MemoryImporter:
    def __init__(self, modules: dict[str, bytes]) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self.modules[module.__name__]), vars(module))


def boot() -> None:
    """Reads the modules and the orders from standard input, and calls the entry's `main`."""
    modules = marshal.load(sys.stdin.buffer)
    path, entry, arguments = marshal.load(sys.stdin.buffer)
    sys.path[:] = path
    sys.meta_path.insert(0, _MemoryImporter(modules))
    __import__(entry)
    sys.modules[entry].main(**arguments)


if __name__ == "__main__":
    boot()
