"""What a codec is, and what it may ask of the encoder and the decoder."""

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
    """A library's value as plain data, which is compared and shown without that library."""

    library: str

    def native(self) -> Any:
        """The library's own object. Only this imports the library."""
        raise NotImplementedError

    def simple(self) -> Any:
        """The nearest value of Python's own, for staff's code that doesn't expect the library."""
        return self

    def spelled(self) -> tuple[str, list[tuple[str, Any]]]:
        """The function that makes the value, and each argument after its label, such as `tz=`."""
        raise NotImplementedError

    def __repr__(self) -> str:
        function, arguments = self.spelled()
        return f"{function}({', '.join(f'{label}{value!r}' for label, value in arguments)})"


def require(condition: object) -> None:
    """Refuses a body of which this is not true."""
    if not condition:
        raise Malformed("not what this tag holds")


def short_text(value: Any) -> str:
    """A part of a body that has to be a name or the like."""
    require(type(value) is str and len(value) <= 200)
    return str(value)
