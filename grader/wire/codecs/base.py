"""Defines `Codec`, which converts one type of value to JSON and back.

Each other module of this folder lists its codecs in `CODECS`, for `wire/encode.py` and
`wire/decode.py` to use. A value's JSON form is called its *tree*. A codec's tree is usually `{tag:
body}`, as in `{"array": [...]}`: the *tag* selects the codec that reads the *body*.

A codec calls a `Writer` or a `Reader` for nested values. It passes on `depth`, the level of
nesting, and calls `spend` to count items against the limit on a value's size.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, Protocol

from grader.wire.limits import Malformed


class Writer(Protocol):
    """The encoder, as a codec sees it."""

    def tree(self, value: Any, depth: int) -> Any: ...
    def items(self, values: Iterable[Any], depth: int) -> list[Any]: ...
    def listed(self, values: list[Any], depth: int) -> Any: ...
    def pairs(self, mapping: dict[Any, Any], depth: int) -> list[Any]: ...
    def spend(self, count: int) -> None: ...
    def require_room(self, count: int) -> None: ...


class Reader(Protocol):
    """The decoder, as a codec sees it."""

    def value(self, tree: Any, depth: int) -> Any: ...
    def items(self, trees: Any, depth: int) -> list[Any]: ...
    def keys(self, trees: Any, depth: int) -> list[Any]: ...
    def mapping(self, body: Any, depth: int) -> dict[Any, Any]: ...
    def spend(self, count: int) -> None: ...

    yielded: Any
    libraries: Collection[str] | None


class Codec(NamedTuple):
    """How one type is written as a tree, and read again."""

    tag: str
    types: tuple[str, ...]
    """Each as `library.Class`. Their subclasses are written alike."""
    write: Callable[[Any, Writer, int], Any]
    """Gives the whole tree: `{tag: body}`, or that of a simpler value."""
    read: Callable[[Any, Reader, int], Any]
    """Gives the value of a body, which may be forged. Any exception means that it is."""


class Portable:
    """A NumPy, pandas or similar value as plain data, to compare and show without its library."""

    library: str

    def native(self) -> Any:
        """Builds the library's real object. No other method imports the library."""
        raise NotImplementedError

    def simple(self) -> Any:
        """Returns the nearest built-in value, such as a list for an array, or else this record.

        Staff's code gets this form when it does not expect the library.
        """
        return self

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """Describes the call that a report prints for this value.

        Returns the function's name, and each argument after its keyword (empty if positional).
        `("np.array", [("", [1]), ("dtype=", "int8")])` prints as `np.array([1], dtype='int8')`.
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        function, arguments = self.spelled()
        return f"{function}({', '.join(f'{label}{value!r}' for label, value in arguments)})"


def require(condition: object) -> None:
    """Raises `Malformed` unless the condition holds. Student code can forge a body."""
    if not condition:
        raise Malformed("not what this tag holds")


def short_text(value: Any) -> str:
    """Returns a part of a body, after checking that it is a string short enough to be a name."""
    require(type(value) is str and len(value) <= 200)
    return str(value)
