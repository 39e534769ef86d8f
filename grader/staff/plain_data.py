"""Walks through values that are made of lists, tuples, sets and dicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any


def leaves(value: Any) -> Iterator[Any]:
    """Each value within that is no such collection, in order. A dict's keys count too."""
    if type(value) in (list, tuple, set, frozenset, dict):
        for part in value.items() if type(value) is dict else value:
            yield from leaves(part)
    else:
        yield value


def map_parts(change: Callable[[Any], Any], value: Any) -> Any:
    """A list, tuple or dict with `change` applied to each item. Any other value stays as it is."""
    if type(value) is dict:
        return {key: change(part) for key, part in value.items()}
    return type(value)(map(change, value)) if type(value) in (list, tuple) else value
