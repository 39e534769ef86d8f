"""Lists the special methods and built-in classes that work across the sandbox's wall.

A pytest file runs outside the sandbox, and gets a *stand-in* for each of the student's objects.
`len(stack)` on a stand-in is forwarded to the real object, because "len" is in `OPERATORS`. Both
sides (`runtime/pytest_host/` and `worker/remote/`) import these tables, so that they agree on what
each name in a message means. Special methods are listed without their underscores.
"""

import types
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
BINARY = "add sub mul matmul truediv floordiv mod divmod pow and or xor lshift rshift".split()  # noqa: SIM905
_INHERITED = ("init", "str", "repr", "format", "hash")
# Each binary operator with its reflected and in-place forms, as in add, radd and iadd.
ARITHMETIC = tuple(side + name for name in BINARY for side in ("", "r", "i"))
OPERATORS = (
    *("len", "iter", "next", "reversed", "contains", "getitem", "setitem", "delitem", "call"),
    *("bool", "str", "repr", "format", "int", "float", "index", "round", "enter", "exit"),
    *("neg", "pos", "abs", "invert", "await", "aiter", "anext", "aenter", "aexit"),
    *COMPARISONS,
    *ARITHMETIC,
)
"""The special methods that a stand-in passes on."""

VALUE_TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (bool, int, float, str, list, tuple, dict, set, frozenset, deque)
}
"""Classes that travel by name, as exception classes do."""

RECOGNISED_TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        *(Counter, OrderedDict, defaultdict),
        *VALUE_TYPES.values(),
        *(property, types.FunctionType, types.GeneratorType, types.CoroutineType),
    )
}
"""The built-in types for which `isinstance` works on a stand-in. Subclasses come first."""

ABSTRACT_MODULES = ("collections.abc", "numbers")
"""A stand-in is an instance of the same classes of these as the student's object is."""

STREAMS = ("stdout", "stderr")

FILE_ATTRIBUTES = ("name", "mode", "closed", "encoding", "errors", "newlines", "buffer", "raw")
FILE_METHODS = (
    *("read", "read1", "readline", "readlines", "peek", "write", "writelines", "getvalue"),
    *("seek", "tell", "truncate", "flush", "close", "reconfigure", "__next__"),
    *("readable", "writable", "seekable", "isatty"),
)
"""What the student's code may use of a file of the test's."""

CONSTANTS: dict[str, object] = {
    "NotImplemented": NotImplemented,
    **{f"__{name}__": getattr(object, f"__{name}__") for name in (*COMPARISONS, *_INHERITED)},
}
"""What a test may recognise with `is`, as in `Account.__str__ is not object.__str__`."""
CONSTANT_NAMES = {id(value): name for name, value in CONSTANTS.items()}

IMMUTABLE: tuple[Any, ...] = (int, float, str, tuple)
"""The stand-in for an instance of a subclass of one of these derives from it, with its value."""


def value_of(instance: Any) -> Any:
    """Returns the built-in value in an instance of an `IMMUTABLE` type, or None for other objects.

    For `class Money(int)`, `Money(3)` gives 3, whatever methods the class overrides.
    """
    for base in IMMUTABLE:
        if issubclass(type(instance), base):
            return base.__getnewargs__(instance)[0]
    return None
