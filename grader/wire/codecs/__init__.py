"""Finds the *codec* for a value: the pair of functions that write it as JSON and read it back.

A codec writes `{tag: body}`, such as `{"tuple": [1, 2]}`. The encoder calls `for_type`, and the
decoder calls `for_tag`. To support a new type, add a file with a tuple `CODECS`, and name the file
in `_FILES`. Those files are loaded only when needed, and none imports its library at the top, so
that NumPy and the others stay optional.
"""

from __future__ import annotations

import functools
import importlib

from grader.wire.codecs import standard
from grader.wire.codecs.base import Codec
from grader.wire.limits import Malformed

_FILES = {
    "times": ("numpy", "pandas"),
    "scalars": ("numpy", "pandas"),
    "arrays": ("numpy",),
    "tables": ("pandas", "polars", "datascience", "babypandas"),
    "figures": ("matplotlib",),
    "images": ("PIL",),
}
"""The libraries whose types each file has."""
OPTIONAL_LIBRARIES = frozenset(library for names in _FILES.values() for library in names)

_by_type = {name: codec for codec in standard.CODECS for name in codec.types}
_by_tag = {codec.tag: codec for codec in standard.CODECS}


def library_of(kind: type) -> str:
    """The top package that a class is from."""
    return str(kind.__module__).partition(".")[0]


def for_type(kind: type) -> Codec | None:
    """The codec of a class, or of the nearest of its bases that has one."""
    for base in kind.__mro__:
        library = library_of(base)
        if library in OPTIONAL_LIBRARIES:
            _load_all()
        codec = _by_type.get(f"{library}.{base.__name__}")
        if codec:
            return codec
    return None


def for_tag(tag: str) -> Codec:
    """The codec that reads `{tag: body}`."""
    if tag not in _by_tag:
        _load_all()
    if tag not in _by_tag:
        raise Malformed("unknown tag")
    return _by_tag[tag]


@functools.cache
def _load_all() -> None:
    for file in _FILES:
        for codec in importlib.import_module(f"{__name__}.{file}").CODECS:
            _by_type.update(dict.fromkeys(codec.types, codec))
            _by_tag[codec.tag] = codec
