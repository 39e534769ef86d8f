"""Frozen dataclasses to JSON and back.

A record is stored under a tag that never changes, with all its fields. So a class can move or get
another name or default, and stored suites stay as they were. A new field needs a default.
"""

from __future__ import annotations

import binascii
import dataclasses
import functools
import json
from collections.abc import Callable
from typing import Any, TypeVar

from grader.model.errors import Mistake

Files = dict[str, bytes]
"""File contents by relative path, with forward slashes."""

TAG = "/"
"""The key of a record's tag. It can be neither a field's name nor a file's."""

Record = TypeVar("Record")
_class_by_tag: dict[str, type] = {}
_tag_by_class: dict[type, str] = {}


def stored(tag: str) -> Callable[[type[Record]], type[Record]]:
    """A decorator that lets a dataclass be stored, under this tag."""

    def register(kind: type[Record]) -> type[Record]:
        if _class_by_tag.setdefault(tag, kind) is not kind:
            raise TypeError(f"Two classes are stored as {tag!r}.")
        _tag_by_class[kind] = tag
        return kind

    return register


def dumps(record: object) -> str:
    """The JSON of a record, or of plain data that holds records and bytes."""
    return json.dumps(record, default=_flatten, separators=(",", ":"))


def loads(text: str | bytes) -> Any:
    """Undoes `dumps`. The modules that define the records must have been imported."""
    return json.loads(text, object_hook=_restore)


def as_plain(record: object) -> Any:
    """A record as dicts and lists, to go inside other JSON."""
    return json.loads(dumps(record))


def from_plain(plain: Any) -> Any:
    """Undoes `as_plain`."""
    return loads(json.dumps(plain))


def _flatten(value: Any) -> dict[str, Any]:
    if isinstance(value, bytes):
        return {TAG: "bytes", "base64": binascii.b2a_base64(value, newline=False).decode()}
    if type(value) not in _tag_by_class:
        raise TypeError(f"A {type(value).__name__} can't be stored. Give its class `@stored`.")
    tag = _tag_by_class[type(value)]
    return {TAG: tag, **{name: getattr(value, name) for name in _field_names(tag)}}


def _restore(fields: dict[str, Any]) -> Any:
    tag = fields.get(TAG)
    if not isinstance(tag, str):
        return fields
    del fields[TAG]
    if tag == "bytes":
        return binascii.a2b_base64(fields["base64"])
    if tag not in _class_by_tag:
        raise _from_later_grader(f"a record `{tag}`")
    unknown = fields.keys() - _field_names(tag)
    if unknown:
        raise _from_later_grader(f"a field `{min(unknown)}` of `{tag}`")
    return _class_by_tag[tag](**fields)


@functools.cache
def _field_names(tag: str) -> list[str]:
    return [field.name for field in dataclasses.fields(_class_by_tag[tag])]


def _from_later_grader(what: str) -> Mistake:
    cause = f"This is damaged, or of a later grader: it has {what}, which this one doesn't know."
    return Mistake(cause, "Upgrade grader.")
