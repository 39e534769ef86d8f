"""Patches `json` and `heapq` to accept a stand-in for a list or a dict.

Their C code checks an object's real type, so `isinstance` tricks don't work on them.
"""

from __future__ import annotations

import functools
import heapq
import json
from collections.abc import Callable
from typing import Any

from grader.runtime.pytest_host.standins.proxies import plain_of, remote_of

_HEAP_FUNCTIONS = ("heapify", "heappop", "heappush", "heappushpop", "heapreplace")


def patch_libraries() -> None:
    """Applies the patches, for the rest of this process."""
    json.JSONEncoder.iterencode = _for_json(json.JSONEncoder.iterencode)  # type: ignore[method-assign]
    for name in _HEAP_FUNCTIONS:
        setattr(heapq, name, _for_heaps(getattr(heapq, name)))


def _stands_for(value: Any, kind: Any) -> bool:
    return remote_of(value) is not None and isinstance(value, kind)


def _for_json(iterencode: Callable[..., Any]) -> Callable[..., Any]:
    def with_standins(encoder: Any, *arguments: Any, **keywords: Any) -> Any:
        usual = encoder.default
        encoder.default = lambda v: plain_of(v) if _stands_for(v, dict | list) else usual(v)
        try:
            return iterencode(encoder, *arguments, **keywords)
        finally:
            encoder.default = usual

    return with_standins


def _for_heaps(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def with_standins(heap: Any, *arguments: Any) -> Any:
        if not _stands_for(heap, list):
            return function(heap, *arguments)
        items = plain_of(heap)
        result = function(items, *arguments)
        heap[:] = items
        return result

    return with_standins
