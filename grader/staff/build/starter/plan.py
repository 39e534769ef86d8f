"""What the modules of a starter must hold between them.

`make_starter` gives one `Plan` to the writers of all modules, since a stub in one module may
need a type from another. It writes the modules again until the plan stops growing.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from grader.model.materials import module_name, required_name
from grader.staff.build.starter.marked_file import MarkedFile
from grader.staff.syntax import Import, bound_names
from grader.wire.main_guard import is_main_guard


class Plan:
    """The names that each module of the starter keeps. Writing a module may add to them."""

    def __init__(
        self, requires: list[str], provided: list[str], secret: set[str], sources: list[MarkedFile]
    ) -> None:
        # Each entry of the spec's `requires` by its name, as in {"area": "area(r)"}.
        self.calls = {call.partition("(")[0].strip(): call for call in requires}
        # The names that students must write, such as `area` or `Stack.push`.
        self.wanted = {*self.calls, *map(required_name, requires)}
        self.wanted |= {f"{name}.__init__" for name, call in self.calls.items() if "(" in call}
        self.provided = provided
        self.secret = secret  # modules of the reference that are neither submitted nor provided
        # The top-level names that the submitted modules bind other than by an import.
        self.defined = {
            name
            for source in sources
            for node in unconditional(source.tree.body)
            if not isinstance(node, Import)
            for name in bound_names(node)
        }
        # By module, the names that the kept text mentions, and those that it uses as types.
        self.used: dict[str, set[str]] = {module_name(source.path): set() for source in sources}
        self.types: dict[str, set[str]] = {module: set() for module in self.used}
        self.kept_modules: set[str] = set()

    def size(self) -> int:
        """How much the plan holds. It is complete once this stops growing."""
        sets = (self.wanted, self.kept_modules, *self.used.values(), *self.types.values())
        return sum(map(len, sets))

    def borrow(self, module: str, name: str, *, as_type: bool) -> None:
        """Has a submitted module keep a name that another imports from it."""
        if module in self.used:
            self.kept_modules.add(module)
            self.used[module].add(name)
            if as_type:
                self.types[module].add(name)


def unconditional(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements, with those of each `if` and `try` in its place."""
    for node in body:
        if isinstance(node, ast.If | ast.Try) and not is_main_guard(node):
            yield from unconditional([*node.body, *node.orelse])
        else:
            yield node
