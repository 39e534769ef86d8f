"""Sends Python's built-in and standard-library types as JSON: tuples, sets, dates and so on.

The encoder and the decoder look types up in `CODECS`. A `Codec` has a tag, the types that it
handles, a function that writes `{tag: body}`, and a function that reads the body back. For example,
`(1, 2)` is `{"tuple": [1, 2]}`. The helpers below each build the codec for a family of types.
Student code can forge a body, so readers check it with `require`.

A subclass of a built-in container or scalar is read through the base type's methods, as in
`list.copy(value)`, so that a student's overrides have no effect.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from grader.wire.codecs.base import Codec, Reader, Writer, require
from grader.wire.codecs.floats import FLOATS
from grader.wire.limits import MAX_ITEMS, Unsendable

# The most digits of a Fraction or a Decimal. A forged, huge number could stall the grader.
_MAX_NUMBER_TEXT = 20_000


def _text(body: Any) -> str:
    require(type(body) is str)
    return str(body)


def _scalar(kind: type, plain: Callable[[Any], Any], parse: Callable[[str], Any]) -> Codec:
    """Builds the codec for int, float or str. `plain` turns a subclass's instance into that type.

    Only a value that JSON cannot hold, such as infinity, gets a tag, and `parse` reads its text.
    """
    return Codec(
        kind.__name__,
        (f"builtins.{kind.__name__}",),
        lambda value, writer, depth: writer.tree(plain(value), depth),
        lambda body, *_: parse(_text(body)),
    )


def _ordered(kind: Any) -> Codec:
    tag = kind.__name__
    return Codec(
        tag,
        (f"{kind.__module__}.{tag}",),
        lambda value, writer, depth: {tag: writer.items(kind.__iter__(value), depth)},
        lambda body, reader, depth: kind(reader.items(body, depth)),
    )


def _unordered(kind: Any) -> Codec:
    """Builds a set type's codec. Members are sorted, so that their order does not matter."""
    tag = kind.__name__

    def write(value: Any, writer: Writer, depth: int) -> Any:
        return {tag: sorted(writer.items(kind.__iter__(value), depth), key=repr)}

    return Codec(
        tag, (f"builtins.{tag}",), write, lambda body, reader, depth: kind(reader.keys(body, depth))
    )


def _binary(kind: Any) -> Codec:
    tag = kind.__name__
    return Codec(
        tag,
        (f"builtins.{tag}",),
        lambda value, *_: {tag: memoryview(value).hex()},
        lambda body, *_: kind.fromhex(_text(body)),
    )


def _by_fields(name: str, fields: tuple[str, ...], make: Callable[..., Any]) -> Codec:
    """Builds a codec that sends these attributes, and passes them to `make` on reading."""
    tag = name.partition(".")[2]

    def write(value: Any, writer: Writer, depth: int) -> Any:
        return {tag: writer.items([getattr(value, field) for field in fields], depth)}

    return Codec(tag, (name,), write, lambda body, reader, depth: make(*reader.items(body, depth)))


def _by_text(name: str, parse: Callable[[Any, str], Any]) -> Codec:
    """Builds a codec that sends `str(value)`. `parse` gets the type's module and that text."""
    module, _, tag = name.partition(".")
    return Codec(
        tag,
        (name,),
        lambda value, *_: {tag: str(value)},
        lambda body, *_: parse(__import__(module), _text(body)),
    )


def _write_range(value: range, writer: Writer, depth: int) -> Any:
    # A huge range is short to send, but the receiver may loop over it. `len` could overflow.
    if value[MAX_ITEMS:]:
        raise Unsendable(f"has more than {MAX_ITEMS:,} items")
    return {"range": writer.items((value.start, value.stop, value.step), depth)}


def _read_range(body: Any, reader: Reader, depth: int) -> range:
    numbers = range(*reader.items(body, depth))
    require(not numbers[MAX_ITEMS:])
    return numbers


def _write_view(view: Any, writer: Writer, depth: int) -> Any:
    return {"yielded": [type(view).__name__, writer.items(view, depth)]}


def _read_yielded(body: Any, reader: Reader, depth: int) -> Any:
    name, items = body
    return reader.yielded(str(name)[:100], reader.items(items, depth))


def _fraction(fractions: Any, text: str) -> Any:
    """Parses a text such as "3/4". `Fraction(text)` would stall on a forged "1e999999999"."""
    require(len(text) < _MAX_NUMBER_TEXT)
    above, _, below = text.partition("/")
    return fractions.Fraction(int(above), int(below or 1))


def _decimal(decimal: Any, text: str) -> Any:
    require(len(text) < _MAX_NUMBER_TEXT)
    number = decimal.Decimal(text)
    # A signalling NaN raises when it is compared, and a huge exponent makes arithmetic slow.
    require(not number.is_snan() and abs(number.adjusted()) < _MAX_NUMBER_TEXT)
    return number


CODECS = (
    _scalar(int, int.__int__, lambda text: int(text, 16)),
    _scalar(float, float.__float__, float),
    _scalar(str, str.__str__, str),
    FLOATS,
    Codec(
        "list",
        ("builtins.list",),
        lambda value, writer, depth: writer.listed(list.copy(value), depth),
        lambda body, reader, depth: reader.items(body, depth),
    ),
    Codec(
        "dict",
        ("builtins.dict",),
        lambda value, writer, depth: {"dict": writer.pairs(value, depth)},
        lambda body, reader, depth: reader.mapping(body, depth),
    ),
    Codec(
        "yielded",
        ("builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"),
        _write_view,
        _read_yielded,
    ),
    Codec("range", ("builtins.range",), _write_range, _read_range),
    _ordered(tuple),
    _ordered(deque),
    _unordered(set),
    _unordered(frozenset),
    _binary(bytes),
    _binary(bytearray),
    _by_fields("builtins.complex", ("real", "imag"), lambda *parts: complex(*map(float, parts))),
    _by_fields("builtins.slice", ("start", "stop", "step"), slice),
    _by_fields(
        "datetime.timedelta",
        ("days", "seconds", "microseconds"),
        lambda *parts: __import__("datetime").timedelta(*parts),
    ),
    _by_text("datetime.datetime", lambda module, text: module.datetime.fromisoformat(text)),
    _by_text("datetime.date", lambda module, text: module.date.fromisoformat(text)),
    _by_text("datetime.time", lambda module, text: module.time.fromisoformat(text)),
    _by_text("pathlib.PurePath", lambda module, text: module.Path(text)),
    _by_text("fractions.Fraction", _fraction),
    _by_text("decimal.Decimal", _decimal),
)
