"""Tells whether a check can have left any state, for if not, the next may use the same job.

That is so where the submission is plain functions: they reach only constants, one another and
harmless builtins, and their code assigns nothing but local variables. Code that lies about it gains
only what it has learnt of checks that are at least as visible as the next.
"""

from __future__ import annotations

import builtins
import gc
import sys
from opcode import opmap
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from grader.worker import budget, chance, channel
from grader.worker.imports import namespace
from grader.worker.run import comparing

_LASTING = "STORE_GLOBAL DELETE_GLOBAL STORE_ATTR DELETE_ATTR IMPORT_NAME LOAD_BUILD_CLASS"
_LASTING_STEPS = frozenset(opmap[name] for name in _LASTING.split())
_HARMLESS = """
    abs all any ascii bin bool bytearray bytes callable chr complex dict divmod enumerate filter
    float format frozenset hex int isinstance issubclass iter len list map max min next oct ord pow
    print range repr reversed round set slice sorted str sum tuple type zip
"""
_HARMLESS_BUILTINS = {  # with the exceptions, whose names have a capital
    name: value
    for name, value in vars(builtins).items()
    if name[0].isupper() or name in _HARMLESS.split()
}
_SCALARS = (int, float, complex, str, bytes, bool, range, type(None))
_FRESH_NAMESPACE = dict(namespace)

_ran: list[CodeType] = []
_loaded: dict[str, Any] = {}  # `namespace`, before any of that ran


def note(code: CodeType) -> None:
    """Notes code of the check's own that is about to run in `namespace`."""
    if not _ran:
        _loaded.update(namespace)
    _ran.append(code)


def answer_or_finish(modules: list[str]) -> None:
    """Makes the job as it was after loading these modules, and says so. If it can't, it ends."""
    try:
        is_stateless = _is_stateless(modules)
    except Exception:  # such as values that are nested too deeply
        is_stateless = False
    if not is_stateless:
        channel.send_line(b'{"stateless":false}\n')  # which is noticed sooner than the end
        channel.finish()
    for notes in (_ran, _loaded, namespace):
        notes.clear()
    namespace.update(_FRESH_NAMESPACE)
    gc.collect()
    chance.seed(0)
    budget.cancel()
    channel.send_line(b'{"stateless":true}\n')


def _is_stateless(modules: list[str]) -> bool:
    """A class counts against it even if unused: its objects' addresses would depend on the past."""
    walk = _Walk()
    members = [value for name in modules for value in vars(sys.modules[name]).values()]
    return all(map(walk.is_inert, filter(callable, members))) and all(
        walk.is_pure(code, _loaded) for code in _ran
    )


class _Walk:
    """Goes through all that some code can reach."""

    def __init__(self) -> None:
        self._met = {comparing.compare}

    def is_inert(self, value: Any) -> bool:
        """Whether nothing about a value can change, and using it changes nothing."""
        kind = type(value)
        if kind is FunctionType:
            return value in self._met or self._is_plain_function(value)
        if kind is tuple or kind is frozenset:
            return all(map(self.is_inert, value))
        if kind is ModuleType or kind is BuiltinFunctionType:
            return getattr(value, "__self__", value) is sys.modules.get("math")
        is_a_hint = kind.__module__ == "typing" and not issubclass(kind, type)
        return kind in _SCALARS or is_a_hint

    def is_pure(self, code: CodeType, scope: dict[str, Any]) -> bool:
        """Whether code with these global names reaches only what is inert, and changes none."""
        if not _LASTING_STEPS.isdisjoint(code.co_code[::2]):
            return False
        for name in code.co_names:  # those of attributes too, which errs on the safe side
            if name in scope:
                is_safe = self.is_inert(scope[name])
            else:
                is_safe = vars(builtins).get(name) is _HARMLESS_BUILTINS.get(name)
            if name.startswith("__") or not is_safe:
                return False
        return all(self.is_pure(part, scope) for part in code.co_consts if type(part) is CodeType)

    def _is_plain_function(self, function: FunctionType) -> bool:
        self._met.add(function)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        return (
            not (function.__closure__ or vars(function))
            and self.is_inert(defaults)
            and self.is_pure(function.__code__, function.__globals__)
        )
