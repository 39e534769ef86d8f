"""Detects, while building, a test that patches something which the student's code would not see.

A test runs in the host and student code runs in a job, so `mock.patch("time.sleep")` has no effect
on the student. Building refuses such a test, even if the reference passes it.

The detector takes a snapshot of each module and its classes on import. Whenever the test calls
student code, it compares the modules with their snapshots. It therefore finds a patch however it
was made.
"""

from __future__ import annotations

import dis
import operator
import sys
import tracemalloc
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

_TEST_RUNNERS = (  # packages that run the tests, and that tests may configure freely
    *("grader", "__main__", "gradescope_utils"),
    *("pytest", "_pytest", "pluggy", "unittest", "hypothesis"),
)
# Patches of these do reach the student's code, so they are allowed.
_FORWARDED_TO_JOB = {
    *("builtins.input", "builtins.print", "os.environ"),
    *("sys.stdin", "sys.stdout", "sys.stderr", "sys.argv"),
}
_HARMLESS = {  # changes that don't matter; pytest makes most of them
    *("sys.path", "sys.meta_path", "sys.last_exc", "sys.last_type", "sys.last_value"),
    *("sys.last_traceback", "sys.unraisablehook", "threading.excepthook", "pdb.set_trace"),
}
# Ways to watch running code, which would see only the host. Each has a function that reads its
# state.
_WATCHERS: dict[str, Callable[[], object]] = {
    "use sys.settrace": sys.gettrace,
    "use sys.setprofile": sys.getprofile,
    "use tracemalloc": tracemalloc.is_tracing,
}
# How many calls from one line of a test are always checked. See `interference`.
_FIRST_VISITS = 16
_ABSENT = object()


@dataclass(frozen=True)
class _Namespace:
    """The live attributes of a module or of one of its classes, and a snapshot of them."""

    name: str
    module: ModuleType
    now: Mapping[str, Any]
    before: dict[str, Any]

    def changed(self) -> list[str]:
        """The names whose values differ from the snapshot."""
        now, before = self.now, self.before
        if len(now) == len(before) and all(map(operator.is_, now.values(), before.values())):
            return []
        names = sorted(now.keys() | before.keys(), key=str)
        return [name for name in names if now.get(name, _ABSENT) is not before.get(name, _ABSENT)]

    def accept(self, name: str) -> None:
        """Updates the snapshot for one name."""
        if name in self.now:
            self.before[name] = self.now[name]
        else:
            del self.before[name]


class PatchDetector:
    """Compares each library and provided module with its state before any test ran."""

    def __init__(self, folder: str, provided: Collection[str], submitted: Collection[str]) -> None:
        """`folder` holds the tests, whose own modules may be patched freely."""
        self._folder, self._provided, self._submitted = folder, provided, submitted
        self._modules: dict[str, ModuleType] = {}
        self._namespaces: list[_Namespace] = []
        self._is_importing = False
        self._watchers = {name: look() for name, look in _WATCHERS.items()}
        self._visits: Counter[tuple[Any, ...]] = Counter()
        for name, module in list(sys.modules.items()):
            self._take_snapshot(name, module)
        self._known = set(sys.modules)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """Finds a module as usual, and arranges for a snapshot once the module has run."""
        for finder in sys.meta_path:
            spec = None if finder is self else finder.find_spec(name, path, target)
            if spec:
                if hasattr(spec.loader, "exec_module") and not self._is_submitted(name):
                    spec.loader = _Loader(spec, self._run)  # type: ignore[assignment]
                return spec
        return None

    def interference(self, test: str) -> str:
        """Describes a patch, to complete the sentence "A test can't ...". Empty if there is none.

        A comparison takes milliseconds. So after a line's first few calls, it is made only on call
        32, 64, 128 and so on.
        """
        place = (test, *self._lines(sys._getframe()))
        self._visits[place] += 1
        visits = self._visits[place]
        # A number with a single set bit is a power of two.
        if visits > _FIRST_VISITS and visits.bit_count() > 1:
            return ""
        for name, look in _WATCHERS.items():
            if look() != self._watchers[name]:
                return name
        return next((f"patch {name}" for name in self._patched()), "")

    def _lines(self, frame: FrameType | None) -> Iterator[tuple[str, int]]:
        """The file and line of each frame on the stack that is in the tests' folder."""
        while frame:
            if frame.f_code.co_filename.startswith(self._folder):
                yield frame.f_code.co_filename, frame.f_lineno
            frame = frame.f_back

    def _is_submitted(self, name: str) -> bool:
        return name.partition(".")[0] in self._submitted

    def _run(self, name: str, execute: Callable[[], None]) -> None:
        """Runs a module and takes its snapshot.

        A library may change other modules as it is imported. Those changes are not a test's
        patches.
        """
        if self._is_importing:
            execute()
        else:
            earlier = {
                (namespace.name, key)
                for namespace in self._namespaces
                for key in namespace.changed()
            }
            self._is_importing = True
            try:
                execute()
            finally:
                self._is_importing = False
            if self._is_library(name, sys.modules.get(name)):
                for namespace in self._namespaces:
                    for key in namespace.changed():
                        if (namespace.name, key) not in earlier:
                            namespace.accept(key)
        self._take_snapshot(name, sys.modules.get(name))

    def _is_library(self, name: str, module: Any) -> bool:
        if not issubclass(type(module), ModuleType) or self._is_submitted(name):
            return False
        return name in self._provided or not str(vars(module).get("__file__")).startswith(
            self._folder
        )

    def _take_snapshot(self, name: str, module: Any) -> None:
        if not self._is_library(name, module) or name.partition(".")[0] in _TEST_RUNNERS:
            return
        self._modules[name] = module
        owners = {name: module}
        for kind in list(vars(module).values()):
            if issubclass(type(kind), type) and vars(kind).get("__module__") == name:
                owners[f"{name}.{kind.__name__}"] = kind
        for path, owner in owners.items():
            self._namespaces.append(_Namespace(path, module, vars(owner), dict(vars(owner))))

    def _patched(self) -> Iterator[str]:
        """Yields the name of each module or attribute that a test has replaced."""
        for name in sys.modules.keys() - self._known:
            if not issubclass(type(sys.modules[name]), ModuleType) and "." not in name:
                yield f"sys.modules[{name!r}]"
        for name, module in self._modules.items():
            if sys.modules.get(name, module) is not module:
                yield f"sys.modules[{name!r}]"
        for namespace in self._namespaces:
            for name in namespace.changed():
                if self._is_patch(namespace, name):
                    yield f"{namespace.name}.{name}"
                namespace.accept(name)

    def _is_patch(self, namespace: _Namespace, name: str) -> bool:
        """Whether a test made this change.

        Libraries also change themselves, as by filling a cache.
        """
        if f"{namespace.name}.{name}" in _FORWARDED_TO_JOB | _HARMLESS:
            return False
        if self._is_made_by_test(namespace.now.get(name)):
            return True
        old = namespace.before.get(name, _ABSENT)
        is_special_method = name.endswith("__") and callable(old)
        # A new or a private attribute is taken for the library's own doing.
        if old is _ABSENT or (name.startswith("_") and not is_special_method):
            return False
        is_class_attribute = namespace.now is not vars(namespace.module)
        if is_class_attribute and callable(old):
            return True
        # If none of the module's own functions assigns to this name, the test must have done so.
        return name not in _assigned(
            namespace.module, "STORE_ATTR" if is_class_attribute else "STORE_GLOBAL"
        )

    def _is_made_by_test(self, value: Any) -> bool:
        if type(value) is FunctionType:
            is_provided = value.__module__ in self._provided
            return value.__code__.co_filename.startswith(self._folder) and not is_provided
        return type(value).__module__ == "unittest.mock"


class _Loader:
    """Wraps a module's loader, so that the detector learns when the module has run."""

    def __init__(self, spec: ModuleSpec, run: Callable[[str, Callable[[], None]], None]) -> None:
        self._spec, self._run = spec, run
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._run(self._spec.name, lambda: self._loader.exec_module(module))


def _assigned(module: ModuleType, instruction: str) -> set[str]:
    """The names that the module's own functions and methods set with this bytecode instruction."""
    members = list(vars(module).values())
    for kind in [member for member in members if issubclass(type(member), type)]:
        members += vars(kind).values()
    functions = (m.__func__ if type(m) in (classmethod, staticmethod) else m for m in members)
    codes = [
        f.__code__ for f in functions if type(f) is FunctionType and f.__globals__ is vars(module)
    ]
    names = set()
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        names |= {step.argval for step in dis.get_instructions(code) if step.opname == instruction}
    return names
