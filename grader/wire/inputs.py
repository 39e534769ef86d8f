"""Converts a check's generated inputs to JSON and back, keeping their exact types.

The ordinary `Encoder` sends a `Counter` as a dict, which is enough to judge a result. But a
student's function must receive the very type that staff's strategy generated. So this encoder
writes `{"typed": ["Counter", contents]}`, and likewise for other such types. Building encodes the
inputs, and refuses a type that cannot be kept. The worker decodes them before a call.

`InputDecoder` can evaluate source code, so it is only for staff's inputs and never for a reply. A
*tree* is a value's JSON form, and a *provided* class comes from a module that staff hand out.
"""

from __future__ import annotations

import builtins
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

from grader.wire import codecs
from grader.wire.decode import Decoder, find_class
from grader.wire.encode import Encoder, fields_of
from grader.wire.functions import function_from

# By library, the types that the ordinary encoder already keeps exactly.
_PLAIN = {
    "builtins": "dict set frozenset bytes bytearray complex range slice",
    "collections": "deque",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "datetime": "date time datetime timedelta",
    "pathlib": "PosixPath WindowsPath",
    "numpy": "ndarray MaskedArray datetime64 timedelta64",
}
# The built-in types from which a provided class may derive and still be an input.
_BASES = (int, float, str, list, tuple, dict, set, frozenset)
_SCALAR_KINDS = "biufcUS"  # NumPy's letters for numbers and text


class InputEncoder(Encoder):
    """Encodes one input. `met_opaque` names a type that can't arrive as it is."""

    def listed(self, values: list[Any], depth: int) -> Any:
        """Never packs a list, since a plain JSON input can be used without being decoded."""
        return self.items(values, depth)

    def _builtin(self, value: Any, depth: int) -> Any:
        parts = self._typed_parts(value)
        if parts:
            return {"typed": self.items(parts, depth)}
        kind = type(value)
        library = codecs.library_of(kind)
        if library != "pandas" and kind.__name__ not in _PLAIN.get(library, "").split():
            self.met_opaque = kind.__name__
            return None
        return super()._builtin(value, depth)

    def _typed_parts(self, value: Any) -> list[Any]:
        """Returns `[name, part, ...]` if ordinary encoding would lose something, or else `[]`."""
        kind = type(value)
        library = codecs.library_of(kind)
        if kind in (Counter, OrderedDict):
            return [kind.__name__, dict(value)]
        if kind is defaultdict:
            # Only a built-in factory, such as `list`, can be restored from its name.
            factory = getattr(value.default_factory, "__name__", "None")
            is_builtin = getattr(builtins, factory, Ellipsis) is value.default_factory
            return ["defaultdict", factory, dict(value)] if is_builtin else []
        if kind is deque and value.maxlen is not None:
            return ["deque", list(value), value.maxlen]
        if library == "pathlib" and kind.__name__.startswith("Pure"):
            return ["path", kind.__name__, str(value)]
        if library == "datetime" and getattr(getattr(value, "tzinfo", None), "key", None):
            return ["zoned", value.replace(tzinfo=None), value.tzinfo.key, value.fold]
        if library == "numpy" and _is_simple_scalar(value):
            # A NumPy scalar goes as an array of shape (). True tells the decoder to unwrap it.
            return ["array", value.dtype.str, (), [value.item()], True]
        if kind.__module__ in self.provided and "<locals>" not in kind.__qualname__:
            for base in _BASES:
                if isinstance(value, base):
                    held = str.__str__(value) if isinstance(value, str) else base(value)  # type: ignore[arg-type]
                    name = f"{kind.__module__}:{kind.__qualname__}"
                    return ["derived", name, held, fields_of(value)]
        return ["iterator", list(value)] if hasattr(kind, "__next__") and _is_short(value) else []


class InputDecoder(Decoder):
    """Decodes one input."""

    def __init__(self, load: Callable[[str], Any]) -> None:
        super().__init__(load, libraries=codecs.OPTIONAL_LIBRARIES)

    def tagged(self, tag: str, body: Any, depth: int) -> Any:
        if tag != "typed":
            return super().tagged(tag, body, depth)
        match self.items(body, depth):
            case ["Counter", items]:
                return Counter(items)
            case ["OrderedDict", items]:
                return OrderedDict(items)
            case ["defaultdict", factory, items]:
                return defaultdict(getattr(builtins, factory), items)
            case ["deque", items, limit]:
                return deque(items, limit)
            case ["path", name, text]:
                return getattr(__import__("pathlib"), name)(text)
            case ["zoned", moment, zone, fold]:
                return moment.replace(tzinfo=__import__("zoneinfo").ZoneInfo(zone), fold=fold)
            case ["array", dtype, shape, items, is_scalar]:
                array = __import__("numpy").array(items, dtype).reshape(shape)
                return array[()] if is_scalar else array
            case ["derived", name, held, fields]:
                return _derived(find_class(name, self.load), held, fields)
            case ["function", source, modules]:
                return function_from(source, modules, self.load)
            case ["iterator", items]:
                return iter(items)
        raise ValueError("unknown type of input")


def step_values(tree: Any, decode: Callable[[Any], Any]) -> list[Any]:
    """The given values of a step, which are encoded one by one unless they refer to each other."""
    return list(map(decode, tree) if isinstance(tree, list) else decode(tree))


def _is_simple_scalar(value: Any) -> bool:
    return isinstance(value, __import__("numpy").generic) and value.dtype.kind in _SCALAR_KINDS


def _is_short(iterator: Any) -> bool:
    """Whether an iterator surely ends: it knows its length, or is from Hypothesis's `iterables`."""
    return hasattr(iterator, "__length_hint__") or type(iterator).__name__ == "PrettyIter"


def _derived(kind: Any, held: Any, fields: dict[str, Any]) -> Any:
    """An instance of a provided subclass of a built-in type, made without its own `__init__`."""
    base: Any = type(held)
    instance = base.__new__(kind, held)
    if isinstance(held, list | dict | set):
        base.__init__(instance, held)
    for name, value in fields.items():
        setattr(instance, name, value)
    return instance
