"""What a solution offers, read from its text: functions, classes, docstrings and examples.

`grader new --from` drafts its checks and its handout from this `Interface`. The solution is only
parsed here, and never run.
"""

from __future__ import annotations

import ast
import contextlib
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from grader.model.materials import module_name
from grader.model.records import Files
from grader.staff import syntax
from grader.staff.draft.solution import installed_libraries
from grader.staff.syntax import mentioned_names, parsed


@dataclass(frozen=True)
class Function:
    """A function, or a method without its `self`."""

    node: syntax.Function
    module: ast.Module
    is_method: bool = False

    @property
    def name(self) -> str:
        """Its name, without that of its class."""
        return self.node.name

    @property
    def decorators(self) -> set[str]:
        """The last names of its decorators, such as `property`."""
        return syntax.decorator_names(self.node)

    @property
    def positional(self) -> list[str]:
        """The parameters that can be passed by position."""
        names = [each.arg for each in (*self.node.args.posonlyargs, *self.node.args.args)]
        return names[1:] if self.is_method and "staticmethod" not in self.decorators else names

    @property
    def parameters(self) -> list[str]:
        """All named parameters, in order."""
        return self.positional + [each.arg for each in self.node.args.kwonlyargs]

    @property
    def required_parameters(self) -> list[str]:
        """The parameters that have no default."""
        arguments = self.node.args
        pairs = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        by_name = [each.arg for each, default in pairs if default is None]
        return self.positional[: max(0, len(self.positional) - len(arguments.defaults))] + by_name

    @property
    def hints(self) -> dict[str, ast.expr | None]:
        """Each parameter's annotation."""
        return {n.arg: n.annotation for n in ast.walk(self.node.args) if isinstance(n, ast.arg)}

    def bound(self, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        """Maps each parameter to its value in a call, or to a constant default other than None."""
        defaults = {
            name: node.value
            for name, node in zip(
                self.positional[::-1], self.node.args.defaults[::-1], strict=False
            )
            if isinstance(node, ast.Constant) and node.value is not None
        }
        return defaults | dict(zip(self.positional, arguments, strict=False)) | keywords

    def arguments(self, values: dict[str, str], most_by_position: int) -> str:
        """The text between a call's brackets, given an expression for some of the parameters."""
        by_position = list(takewhile(values.__contains__, self.positional[:most_by_position]))
        by_name = [f"{name}={text}" for name, text in values.items() if name not in by_position]
        return ", ".join([*(values[name] for name in by_position), *by_name])


@dataclass(frozen=True)
class Interface:
    """The public names of the files that are handed in."""

    modules: dict[str, ast.Module]  # by path
    functions: dict[str, Function]
    classes: dict[str, ast.ClassDef]
    methods: dict[str, dict[str, Function]]  # by class, and then by name

    @staticmethod
    def of(solution: Files, submitted: list[str]) -> Interface:
        """Reads the submitted modules."""
        modules = {
            path: tree
            for path, tree in parsed(solution).items()
            if module_name(path) in submitted or path in submitted
        }
        interface = Interface(modules, {}, {}, {})
        for module in modules.values():
            for node in module.body:
                if isinstance(node, syntax.Function) and not node.name.startswith("_"):
                    interface.functions[node.name] = Function(node, module)
                elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    interface.classes[node.name] = node
                    # Of a property's getter and setter, the getter comes first.
                    interface.methods[node.name] = {
                        member.name: Function(member, module, is_method=True)
                        for member in reversed(node.body)
                        if isinstance(member, syntax.Function)
                    }
        return interface

    def reached_from(self, owner: str, method: str) -> set[str]:
        """The names that a method of the class `owner` uses, directly or through what it calls.

        The method's own name is included.
        """
        defined = self.functions | self.methods[owner]
        names, waiting = {method}, [method]
        while waiting:
            name = waiting.pop()
            found = mentioned_names(defined[name].node) - names if name in defined else set()
            names |= found
            waiting += found
        return names

    def transcript(self, name: str) -> str:
        """The examples in the docstrings of a function, or of a class and its methods."""
        methods = [method.node for method in self.methods.get(name, {}).values()]
        nodes = [self.classes.get(name) or self.functions[name].node, *methods]
        module = next(module for module in self.modules.values() if nodes[0] in module.body)
        return transcript_of(module, *sorted(nodes, key=syntax.first_line))


def transcript_of(module: ast.Module, *nodes: ast.Module | syntax.Definition) -> str:
    """The examples in the docstrings of these parts of a module, without their prose.

    The examples may use a library's name that the module imports. A right answer need not import
    that name, so the transcript starts by importing the name itself.
    """
    examples = [example for node in nodes for example in syntax.examples_in(node)]
    used = set(re.findall(r"(?<![\w.])\w+", " ".join(example.source for example in examples)))
    imports = [
        f">>> {f'from {source} ' if member else ''}import {ast.unparse(alias)}\n"
        for statement in module.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for alias, source, member in syntax.imports(statement)
        if (alias.asname or alias.name.partition(".")[0]) in used
        if source.partition(".")[0] in sys.stdlib_module_names | installed_libraries().keys()
    ]
    return "".join(imports) + "".join(
        ">>> " + example.source.rstrip("\n").replace("\n", "\n... ") + "\n" + example.want
        for example in examples
    )


def example_nodes(modules: Iterable[ast.Module]) -> list[ast.AST]:
    """The syntax of the examples in these modules' docstrings, and of what the examples expect."""
    owners = [n for n in syntax.nodes_in(modules) if isinstance(n, ast.Module | syntax.Definition)]
    examples = [example for owner in owners for example in syntax.examples_in(owner)]
    nodes: list[ast.AST] = []
    for text in (text for example in examples for text in (example.source, example.want)):
        with contextlib.suppress(SyntaxError, ValueError):
            nodes += ast.walk(ast.parse(text))
    return nodes
