"""Makes `thing.method(...)` one round trip to the job, where a lookup and a call would be two."""

from __future__ import annotations

import ast
import dis
import functools
from pathlib import Path
from types import FrameType
from typing import Any

from grader.runtime.pytest_host.standins.link import Link
from grader.worker.remote.failed_statements import parsed

_LOOKUPS = {dis.opmap.get(name) for name in ("LOAD_ATTR", "LOAD_METHOD")}
_only_called: dict[str, set[str]] = {}


def scan_tests(folder: str) -> None:
    """For each Python file in the tests' folder, records the attributes that it only calls."""
    for path in Path(folder).resolve().rglob("*.py"):
        nodes = parsed(path).nodes
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        otherwise_used = {node.attr for node in attributes if node not in called}
        _only_called[str(path)] = {node.attr for node in attributes} - otherwise_used


def is_attribute_syntax(frame: FrameType) -> bool:
    """Whether the frame is running a literal `x.name`, and not `isinstance` or `getattr`."""
    return frame.f_code.co_code[frame.f_lasti] in _LOOKUPS


def is_about_to_call(frame: FrameType, name: str) -> bool:
    """Whether the code is looking up this attribute in order to call it."""
    return name in _only_called.get(frame.f_code.co_filename, ()) and is_attribute_syntax(frame)


class Method:
    """A method whose lookup is deferred, so that the lookup and the call can go as one request.

    If the test makes any other request first, the lookup is sent before that request.
    """

    def __init__(self, connection: Link, owner: Any, name: str) -> None:
        self._connection, self._owner, self._name = connection, owner, name
        self._found: Any = None
        self._is_looked_up = False
        connection.defer_lookup(self._look_up)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if self._is_looked_up:
            return self._found(*arguments, **keywords)
        self._connection.pending_lookup = None
        pairs = tuple(keywords.items())
        return self._connection.ask("method", self._owner, self._name, arguments, pairs)

    def __repr__(self) -> str:
        return self._name

    def _look_up(self) -> None:
        """Looks the method up now, since evaluating the call's arguments may change it."""
        self._is_looked_up = True
        try:
            self._found = self._connection.ask("getattr", self._owner, self._name)
        except Exception as error:
            self._found = functools.partial(_raise, error)


def _raise(error: Exception, /, *_: Any, **__: Any) -> None:
    raise error
