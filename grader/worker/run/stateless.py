"""Decides whether the next check can reuse this job, which saves starting a new process.

`runtime/session/jobs.py` requests `answer_or_finish` after a check. Reuse is safe only if the check
cannot have left any state behind. That is so when the submission has only plain functions, which
use only constants, one another, `math` and harmless builtins, and assign only to local variables.
`def double(n): return 2 * n` qualifies. A function that uses a global list does not.

Student code could forge the answer, but would gain little: it would keep only what it learnt from
checks that are at least as visible to students as the next check.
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

# Bytecode instructions whose effects can outlast a call.
_LASTING = "STORE_GLOBAL DELETE_GLOBAL STORE_ATTR DELETE_ATTR IMPORT_NAME LOAD_BUILD_CLASS"
_LASTING_STEPS = frozenset(opmap[name] for name in _LASTING.split())
_HARMLESS = """
    abs all any ascii bin bool bytearray bytes callable chr complex dict divmod enumerate filter
    float format frozenset hex int isinstance issubclass iter len list map max min next oct ord pow
    print range repr reversed round set slice sorted str sum tuple type zip
"""
# The builtins above, and the exception classes, whose names start with a capital.
_HARMLESS_BUILTINS = {
    name: value
    for name, value in vars(builtins).items()
    if name[0].isupper() or name in _HARMLESS.split()
}
_SCALARS = (int, float, complex, str, bytes, bool, range, type(None))
# `namespace` has the global variables of the check's own code, such as `double(n)`.
_FRESH_NAMESPACE = dict(namespace)

# The check's own code that has run in this job.
_ran: list[CodeType] = []
# A copy of `namespace` from before any code in `_ran` ran.
_loaded: dict[str, Any] = {}


def note(code: CodeType) -> None:
    """Records the check's own code, which `trials.py` is about to run in `namespace`."""
    if not _ran:
        _loaded.update(namespace)
    _ran.append(code)


def answer_or_finish(modules: list[str]) -> None:
    """Resets the job and replies that it can be reused, or else replies no and ends the job.

    `modules` names the student's modules that the job has imported.
    """
    try:
        is_stateless = _is_stateless(modules)
    except Exception:  # such as values that are nested too deeply
        is_stateless = False
    if not is_stateless:
        # The grader notices this reply sooner than it would notice the process ending.
        channel.send_line(b'{"stateless":false}\n')
        channel.finish()
    for notes in (_ran, _loaded, namespace):
        notes.clear()
    namespace.update(_FRESH_NAMESPACE)
    gc.collect()
    chance.seed(0)
    budget.cancel()
    channel.send_line(b'{"stateless":true}\n')


def _is_stateless(modules: list[str]) -> bool:
    """Whether neither the student's functions nor the check's code can have changed anything.

    Even an unused class rules out reuse: its instances' addresses would depend on earlier checks.
    """
    walk = _Walk()
    members = [value for name in modules for value in vars(sys.modules[name]).values()]
    return all(map(walk.is_inert, filter(callable, members))) and all(
        walk.is_pure(code, _loaded) for code in _ran
    )


class _Walk:
    """Inspects every value and function that some code can reach through its global names."""

    def __init__(self) -> None:
        # Functions that need no further look, which also ends recursion. The grader rewrites a
        # check's comparisons into calls of its own `compare`, which is trusted.
        self._met = {comparing.compare}

    def is_inert(self, value: Any) -> bool:
        """Whether nothing about a value can change, and using it changes nothing."""
        kind = type(value)
        if kind is FunctionType:
            return value in self._met or self._is_plain_function(value)
        if kind is tuple or kind is frozenset:
            return all(map(self.is_inert, value))
        if kind is ModuleType or kind is BuiltinFunctionType:
            # Only the module `math` and its functions pass. A built-in's `__self__` is its module.
            return getattr(value, "__self__", value) is sys.modules.get("math")
        is_a_hint = kind.__module__ == "typing" and not issubclass(kind, type)
        return kind in _SCALARS or is_a_hint

    def is_pure(self, code: CodeType, scope: dict[str, Any]) -> bool:
        """Whether code whose globals are `scope` uses only inert values and assigns only locals."""
        # Each instruction takes two bytes, of which the first is the opcode.
        if not _LASTING_STEPS.isdisjoint(code.co_code[::2]):
            return False
        # `co_names` also has attribute names. Treating them as globals errs on the safe side.
        for name in code.co_names:
            if name in scope:
                is_safe = self.is_inert(scope[name])
            else:
                # True for an unchanged harmless builtin, and for a name that is no builtin at all.
                is_safe = vars(builtins).get(name) is _HARMLESS_BUILTINS.get(name)
            # Names such as `__globals__` and `__dict__` lead to mutable state.
            if name.startswith("__") or not is_safe:
                return False
        return all(self.is_pure(part, scope) for part in code.co_consts if type(part) is CodeType)

    def _is_plain_function(self, function: FunctionType) -> bool:
        """Whether a function has pure code, inert defaults, and no closure or attributes."""
        self._met.add(function)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        return (
            not (function.__closure__ or vars(function))
            and self.is_inert(defaults)
            and self.is_pure(function.__code__, function.__globals__)
        )
