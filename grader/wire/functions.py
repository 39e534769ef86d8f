"""Lets a function be a check's input, such as the `key` for a student's sorting function.

A function cannot be written as JSON, so it is stored and sent as source, such as `"lambda x: -x"`
or `"math.sqrt"`, with the modules that the source needs. `function_from` evaluates the source, and
`function_text` recovers the source for a report.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Any

# The attributes in which a function made by `function_from` remembers its source and modules.
_SOURCE = "__source__"
_MODULES = "__source_modules__"


def function_from(source: str, modules: list[str], load: Callable[[str], Any]) -> Any:
    """Evaluates a stored input's source, and returns the function.

    Each of `modules` is in the standard library, or is a staff file that `load` imports.
    """
    scope = {}
    for module in modules:
        top = module.partition(".")[0]
        if top not in sys.stdlib_module_names:
            load(module)
        scope[top] = __import__(module)
    function = eval(compile(source, "<input>", "eval", dont_inherit=True), scope)
    if type(function) is FunctionType and function.__code__.co_filename == "<input>":
        # Only a function that the source itself defined is tagged, never a library's function.
        vars(function).update({_SOURCE: source, _MODULES: modules})
    return function


def drawn_source(value: object) -> tuple[str, list[str]] | None:
    """The expression and the modules from which `function_from` made this value, if it did."""
    if type(value) is FunctionType and value.__code__.co_filename == "<input>":
        fields = vars(value)
        return (fields[_SOURCE], fields[_MODULES]) if _SOURCE in fields else None
    return None


def importable_name(value: Any) -> tuple[str, list[str]] | None:
    """The name of a function or a class in a module, such as `math.sqrt`, and that module."""
    if type(value) not in (FunctionType, BuiltinFunctionType, MethodDescriptorType, type):
        return None
    # A built-in method such as `str.upper` has no `__module__`, so its class is asked.
    module = getattr(value, "__objclass__", value).__module__ or ""
    for candidate in (module.removeprefix("_"), module):  # `operator` has what `_operator` defines
        found: Any = sys.modules.get(candidate)
        for part in value.__qualname__.split("."):
            found = getattr(found, part, None)
        if found is value and candidate == "builtins":
            return value.__qualname__, []
        if found is value:
            return f"{candidate}.{value.__qualname__}", [candidate]
    return None


def function_text(value: object) -> str:
    """A function that was an input, as a student would write it. Empty for other values."""
    return (drawn_source(value) or importable_name(value) or ("", []))[0]


def without_functions(values: list[Any]) -> list[Any]:
    """Inputs with None for each function, which has no state to compare after a call."""
    return [None if callable(value) and function_text(value) else value for value in values]
