"""Probes that show, as an answer runs, whether a doubtful place in it uses something forbidden.

A probe that is hit leaves a file in the job's folder, named after its doubt's number.
"""

from __future__ import annotations

import ast
import os
import sys
from typing import Any

from grader.worker import setup

_THIS_MODULE = "__import__('grader.worker.probes', fromlist=['mark'])"
_marked: set[int] = set()


def mark(prefix: str, number: int) -> None:
    """Records that a doubt is settled against the code."""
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
            start = 0 if ast.get_docstring(node) is None else 1
            futures = [line for line in node.body if getattr(line, "module", "") == "__future__"]
            start += len(futures)  # these must stay first
            node.body[start:start] = ast.parse(f"{_THIS_MODULE}.mark({mark_arguments})").body
        return node
