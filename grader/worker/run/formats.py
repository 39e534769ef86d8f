"""Recognises written files that cannot be compared byte by byte, such as archives and images.

Two right programs can write different bytes for the same zip archive, because of timestamps or
compression. So `written.py` calls `described` for each file that the code wrote. The result names
the format, as in `{"kind": "format", "content": "a PNG image"}`. For archives, databases and
pickles, the key "holds" adds the contents as text in a fixed order, which can be compared.
"""

from __future__ import annotations

import contextlib
import importlib
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from grader.wire.digests import digest, words_digest
from grader.worker.pictures import watching

# These limits keep a huge archive or database cheap: bytes per member, and rows or members.
_MOST_READ = 1_000_000
_MOST_ROWS = 10_000
_MOST_SIDE = 256  # a larger image is sent reduced, beside a checksum of all its pixels


class _FormatOnly(Exception):
    """The file is sound, but only its format counts: right programs may differ in the rest."""


def described(path: str, content: bytes) -> dict[str, str] | None:
    """Returns the report's entry for a file in a known format, or None for any other file.

    A file that can't be read back is described by its bytes, with the reason under "error".
    """
    name = _format_of(content)
    if not name:
        return None
    entry = {"kind": "format", "content": name}
    try:
        if reader := _FORMATS[name][1]:
            entry["holds"] = "\n".join(reader(path))
        # A saved chart is judged as a figure, since its pixels depend on fonts and colours.
        elif name in _BITMAPS and not watching.is_saved_chart(path):
            entry |= _pixels(path)
    except _FormatOnly:
        pass
    except Exception as error:  # each library has its own errors for a damaged file
        reason = f"{type(error).__name__}: {error}".replace(path, os.path.basename(path))
        return {"kind": "bytes", "content": digest(content), "error": reason[:200]}
    return entry


def _format_of(content: bytes) -> str:
    matches = (
        name for name, (start, _) in _FORMATS.items() if re.match(start, content[:1000], re.S)
    )
    return next(matches, "")


def _pixels(path: str) -> dict[str, str]:
    """Describes an image's pixels. Raises ImportError where Pillow is not installed."""
    from grader.wire.codecs.images import Pixels

    with importlib.import_module("PIL.Image").open(path) as image:
        pixels = Pixels.of(image)
    entry = {"size": "{} by {}".format(*pixels.size), "checksum": digest(pixels.data)}
    if (factor := math.ceil(max(pixels.size) / _MOST_SIDE)) > 1:
        pixels = Pixels.of(
            pixels.native().convert("F" if pixels.mode == "F" else "RGBA").reduce(factor)
        )
    return entry | {"pixels": pixels.packed()}


def _zip_members(path: str) -> Iterator[str]:
    import zipfile

    if not path.lower().endswith(".zip"):
        raise _FormatOnly  # a spreadsheet or the like, whose members are a library's choice
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist())[:_MOST_ROWS]:
            if not name.endswith("/"):
                yield _member(name, archive.open(name).read(_MOST_READ))


def _tar_members(path: str) -> Iterator[str]:
    import tarfile

    with tarfile.open(path) as archive:
        for name in sorted(archive.getnames())[:_MOST_ROWS]:
            file = archive.extractfile(name)
            if file:
                yield _member(name, file.read(_MOST_READ))


def _member(name: str, content: bytes) -> str:
    checksum = words_digest(content.decode("latin-1"))
    return f"{name.removeprefix('./')} (size and checksum: {checksum})"


def _unzipped(path: str) -> Iterator[str]:
    import gzip

    with gzip.open(path) as file:
        content = file.read(_MOST_READ)
    match _format_of(content):
        case "a tar archive":
            yield from _tar_members(path)
        case "":
            yield content.decode(errors="backslashreplace")
        case _:
            raise _FormatOnly


def _rows(path: str) -> Iterator[str]:
    import sqlite3

    with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY lower(name)"
        for (table,) in database.execute(listing).fetchall():
            if not table.startswith("sqlite_"):
                rows = database.execute(f'SELECT * FROM "{table}" LIMIT {_MOST_ROWS}')
                yield from sorted(f"{table.lower()}: {row}" for row in rows)


def _unpickled(path: str) -> Iterator[str]:
    """Yields each pickled value as text. Unpickling can run code, but this is in the sandbox."""
    import pickle

    with open(path, "rb") as file:
        try:
            while file.peek(1):
                yield _plain_text(pickle.load(file))
        except (AttributeError, ImportError, RecursionError) as error:
            raise _FormatOnly from error  # its class was the program's own, or it contains itself


def _plain_text(value: Any) -> str:
    """Like `repr`, but sorts dicts and sets. Raises for objects that are not plain data."""
    if isinstance(value, dict):
        pairs = (f"{_plain_text(key)}: {_plain_text(item)}" for key, item in value.items())
        return "{" + ", ".join(sorted(pairs)) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_plain_text, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_plain_text, value)) + "]"
    if value is None or isinstance(value, str | bytes | int | float):
        return repr(value)
    raise _FormatOnly


# The first bytes of the images whose pixels count.
_BITMAPS = {
    "a PNG image": rb"\x89PNG",
    "a JPEG image": rb"\xff\xd8\xff",
    "a GIF image": rb"GIF8[79]a",
    "a TIFF image": rb"II\*\x00|MM\x00\*",
    "a BMP image": rb"BM....\x00{4}",
    "a WebP image": rb"RIFF....WEBP",
}
# For each format: a pattern for its first bytes, and the function that lists its contents, if any.
_FORMATS: dict[str, tuple[bytes, Callable[[str], Iterator[str]] | None]] = {
    **{name: (start, None) for name, start in _BITMAPS.items()},
    "an SVG image": (rb"(<[?!][^>]*>\s*)*<svg\b", None),
    "a PDF file": (rb"%PDF-", None),
    "a NumPy array": (rb"\x93NUMPY", None),
    "a bzip2 or xz file": (rb"BZh\d1AY|\xfd7zXZ", None),
    "a zip archive": (rb"PK\x03\x04|PK\x05\x06", _zip_members),
    "a tar archive": (rb".{257}ustar[\x00 ]", _tar_members),
    "a gzip file": (rb"\x1f\x8b", _unzipped),
    "an SQLite database": (rb"SQLite format 3\x00", _rows),
    "a pickle": (rb"\x80[\x02-\x05]", _unpickled),
}
