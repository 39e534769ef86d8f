"""Probes that show, as an answer runs, whether it does what its text leaves in doubt.

A probe that is hit leaves a file in the job's folder, named after its doubt's number.
"""

from __future__ import annotations

import ast
import os
import sys
import threading
from types import FrameType
from typing import Any

from grader.worker import setup

_THIS_MODULE = "__import__('grader.worker.analysis.probes', fromlist=['mark'])"
_marked: set[int] = set()


def mark(prefix: str, number: int) -> None:
    """Records that a doubt is settled: the code does it."""
    if number not in _marked:
        _marked.add(number)
        with open(os.path.join(setup.folder, f"{prefix}{number}"), "w"):
            pass


def attribute(prefix: str, number: int, owner: Any, name: str, own_files: list[str]) -> Any:
    """Returns `owner.name`, and marks the doubt if that is someone else's method."""
    value = getattr(owner, name)
    if callable(value) and getattr(value, "__name__", None) == name:
        module = sys.modules.get(getattr(value, "__module__", None) or "")
        path = getattr(module, "__file__", None) or ""
        if not any(path == os.path.join(setup.folder, *file.split("/")) for file in own_files):
            mark(prefix, number)
    return value


def watch_for_recursion(prefix: str, doubts: list[list[str]], own_files: list[str]) -> None:
    """Marks a doubt when a function of the student's is entered again while it still runs.

    Each doubt has the names of functions, one of which must be running then.
    """
    paths = {os.path.join(setup.folder, *file.split("/")) for file in own_files}

    def on_call(frame: FrameType, *_: object) -> None:
        if frame.f_code.co_filename not in paths:
            return
        callers = []
        caller = frame.f_back
        while caller:
            callers.append(caller.f_code)
            caller = caller.f_back
        if any(code is frame.f_code for code in callers):
            running = {code.co_name for code in callers if code.co_filename in paths}
            for number, names in enumerate(doubts):
                if running.intersection(names):
                    mark(prefix, number)
            if len(_marked) == len(doubts):
                sys.settrace(None)

    threading.settrace(on_call)
    sys.settrace(on_call)


class Prober(ast.NodeTransformer):
    """Puts probes into a module. `doubts` has the nodes in doubt, with their numbers."""

    def __init__(self, doubts: dict[ast.AST, int], prefix: str, own_files: list[str]) -> None:
        self.doubts = doubts
        self.prefix = prefix
        self.own_files = own_files

    def visit(self, node: ast.AST) -> ast.AST:
        """The node, with a probe if it is in doubt."""
        self.generic_visit(node)
        if node not in self.doubts:
            return node
        mark_arguments = f"{self.prefix!r}, {self.doubts[node]}"
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            arguments = f"{mark_arguments}, ({owner}), {node.attr!r}, {self.own_files!r}"
            call = f"{_THIS_MODULE}.attribute({arguments})"
            return ast.parse(call, mode="eval").body
        if isinstance(node, ast.Module):  # in doubt is whether it is ever imported
            begin_with(node, f"mark({mark_arguments})")
        return node


def begin_with(module: ast.Module, call: str) -> None:
    """Makes a module start with this call of a function here."""
    start = 0 if ast.get_docstring(module) is None else 1
    futures = [line for line in module.body if getattr(line, "module", "") == "__future__"]
    start += len(futures)  # these must stay first
    module.body[start:start] = ast.parse(f"{_THIS_MODULE}.{call}").body
