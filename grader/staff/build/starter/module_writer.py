"""Writes one module of the starter, from the same module of the reference.

`make_starter` calls `ModuleWriter.text`. A required function or class becomes a *stub*: its
header and docstring, with `raise NotImplementedError` for each function's body. A required
variable becomes `name = ... # TODO`. Staff can *mark* any statement with `# starter: keep` to
give it whole, or a definition with `# starter: stub`. Imports stay only where needed.

All modules share a `Plan`. Its `wanted` names are those that students must write. `used` has the
names that the text kept so far mentions, and `types` those that it uses as types. Writing adds
to these sets, so `text` is called again until they stop growing.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Collection
from itertools import pairwise
from posixpath import dirname

from grader.model.materials import module_name
from grader.runtime.checks.common.expressions import free_names
from grader.staff.build.starter import signatures
from grader.staff.build.starter.marked_file import MarkedFile
from grader.staff.build.starter.plan import Plan, unconditional
from grader.staff.syntax import (
    Definition,
    Function,
    Import,
    after_docstring,
    bound_names,
    examples_in,
)

_UNWRITTEN = "raise NotImplementedError"
_WIDTH = 100


class ModuleWriter:
    """Writes one module of the starter, and notes in the plan what that text needs."""

    def __init__(self, source: MarkedFile, plan: Plan) -> None:
        self.source = source
        self.plan = plan
        self.module = module_name(source.path)
        self.used = plan.used[self.module]
        self.types = plan.types[self.module]
        self.body = [
            inner
            for node in source.tree.body
            for inner in ([node] if source.mark(node) else unconditional([node]))
        ]

    def text(self) -> str:
        """The module's source, as far as the plan now asks for it."""
        imports, typing_imports, blocks = [], [], []
        written: set[str] = set()
        for node in self.body:
            names = set(bound_names(node))
            is_bound_again = not isinstance(node, Definition) or node not in self.source.tree.body
            if names and names <= written and is_bound_again and not self.source.mark(node):
                continue
            if not isinstance(node, Import) or self._is_solution(node):
                found = self._statement(node, None, "")
                blocks += found
            elif self._is_only_for_typing(node):
                found = self._import(node)
                typing_imports += [f"    {line}" for text in found for line in text.split("\n")]
            else:
                found = self._import(node)
                imports += found
            written |= names if found and not isinstance(node, ast.Import) else set()
        if typing_imports:
            imports += ["from typing import TYPE_CHECKING", "\nif TYPE_CHECKING:", *typing_imports]
        if blocks:
            self.plan.kept_modules.add(self.module)
        head = [self._docstring(self.source.tree), "\n".join(dict.fromkeys(imports))]
        text = "\n\n".join(filter(None, head))
        for previous, block in pairwise(["", *blocks]):
            text += _gap(previous, block) + block if text else block
        return text and f"{text}\n"

    def _statement(self, node: ast.stmt, owner: ast.ClassDef | None, indent: str) -> list[str]:
        """The starter's text for a statement of the module, or of the class `owner`. May be
        empty.
        """
        if self.source.mark(node) == "keep":
            return [self._whole(node)]
        prefix = f"{owner.name}." if owner else ""
        names = [
            name
            for name in dict.fromkeys(bound_names(node))
            if (name in self.used and not owner)
            or (prefix + name in self.plan.wanted and not self._is_borrowed(node, name))
            or (owner and self._is_in_interface(node, name, owner))
        ]
        if isinstance(node, Definition):
            return [self._stub(node, indent)] if names or self.source.has_marks(node) else []
        if owner and isinstance(node, ast.AnnAssign):
            is_field = node.value is None or signatures.has_fields(owner)
            if is_field and not ast.unparse(node.target).startswith("_"):
                return [indent + self._field(node)]
        if not owner and self.types.intersection(names) and signatures.is_type(node):
            self._mention(node, types=[getattr(node, "value", node)])
            return [ast.unparse(node)]
        return [self._placeholder(name, prefix, indent) for name in names]

    def _is_in_interface(self, member: ast.stmt, name: str, owner: ast.ClassDef) -> bool:
        """Whether a member is a special method, like `__len__`, or a check or example uses it."""
        is_special = (
            isinstance(member, Definition) and name.startswith("__") and name.endswith("__")
        )
        is_used = f".{name}" in self.plan.wanted and not isinstance(member, ast.AnnAssign)
        is_required = any(wanted.partition(".")[0] == owner.name for wanted in self.plan.wanted)
        return is_required and (is_special or is_used)

    def _docstring(self, node: ast.Module | Definition) -> str:
        """The docstring as written. The starter then needs the names that its examples use."""
        with contextlib.suppress(SyntaxError, ValueError):  # an example may be only a sketch
            code = "".join(example.source for example in examples_in(node))
            self.plan.wanted.update(re.findall(r"\.\w+", code))
            self.used.update(free_names(code))
        return self.source.docstring(node)

    def _field(self, node: ast.AnnAssign) -> str:
        default = node.value and signatures.public_default(node.value, self._is_public)
        field = ast.AnnAssign(node.target, node.annotation, default, simple=1)
        self._mention(field)
        return ast.unparse(field)

    def _placeholder(self, name: str, prefix: str, indent: str) -> str:
        """For a name that the reference assigns, or imports from a part of its solution."""
        _, bracket, parameters = self.plan.calls.get(prefix + name, "").partition("(")
        if bracket:
            if prefix:
                parameters = f"self, {parameters}"
            header = f"def {name}({parameters}:".replace(", )", ")")
            return f"{indent}{header}\n{indent}    {_UNWRITTEN}"
        return f"{indent}{name} = {'object' if name in self.types else '...'}  # TODO"

    def _stub(self, node: Definition, indent: str) -> str:
        """A function without its body, or a class with only the members that students may see."""
        inner = self.source.indentation(node.body[0]) or indent + "    "
        decorators = signatures.structural_decorators(node)
        self._mention(*decorators)
        lines = [f"{indent}@{ast.unparse(decorator)}" for decorator in decorators]
        lines.append(indent + self._header(node))
        # A private helper's docstring describes the solution.
        is_helper = node.name.startswith("_") and not indent and node.name not in self.plan.wanted
        docstring = self.source.docstring(node)
        if docstring and (self.source.mark(node) or not is_helper):
            lines.append(inner + self._docstring(node))
        body = after_docstring(node)
        if not isinstance(node, ast.ClassDef):
            return "\n".join(lines + self._function_body(node, body, inner))
        for base in node.bases:  # a required method may be inherited
            members = [n for n in self.plan.wanted if n.startswith(f"{node.name}.")]
            self.plan.wanted.update(ast.unparse(base) + n[len(node.name) :] for n in members)
        bare = len(decorators) + 1
        for member in (text for n in body for text in self._statement(n, node, inner)):
            is_apart = "\n" in member + lines[-1] or lines[-1] == inner + docstring
            if is_apart and len(lines) > bare:
                lines.append("")
            lines.append(member)
        if len(lines) == bare:
            lines.append(f"{inner}pass")
        return "\n".join(lines)

    def _header(self, node: Definition) -> str:
        if isinstance(node, ast.ClassDef):
            self._mention(*node.keywords, types=[*node.bases, *getattr(node, "type_params", ())])
            return self.source.header(node)
        public = signatures.public_signature(node, self._is_public)
        self._mention(public)
        if ast.dump(public.args) == ast.dump(node.args):
            return self.source.header(node)
        return ast.unparse(public).rpartition("\n")[0]

    def _function_body(self, function: Function, body: list[ast.stmt], indent: str) -> list[str]:
        """The marked statements, with one `raise` in place of the last statement that was cut."""
        kept = [node for node in body if self.source.mark(node)]
        last_cut = next((node for node in reversed(body) if node not in kept), None)
        local = [name.arg for name in ast.walk(function.args) if isinstance(name, ast.arg)]
        local += [name for node in body for name in bound_names(node)]
        lines = [
            self._whole(node, local) if node in kept else indent + _UNWRITTEN
            for node in body
            if node in kept or node is last_cut
        ]
        return lines or [indent + _UNWRITTEN]

    def _import(self, node: Import) -> list[str]:
        """The lines that import the names which the starter needs of this statement."""
        origin = self._origin(node)
        is_whole = self.source.mark(node) or origin in ("__future__", *self.plan.provided)
        exported = self.plan.wanted if self.source.path.endswith("/__init__.py") else set()
        kept = []
        for alias in node.names:
            (name,) = bound_names(alias)
            is_star = name == "*" and origin in self.plan.kept_modules
            is_provided = not origin and alias.name in self.plan.provided
            if is_whole or is_star or is_provided or name in self.used or name in exported:
                kept.append(ast.unparse(alias))
                self._borrow(origin, alias)
        if isinstance(node, ast.Import) or not kept:
            return [f"import {name}" for name in kept]
        start = f"from {'.' * node.level}{node.module or ''} import "
        line = start + ", ".join(kept)
        if len(line) <= _WIDTH:
            return [line]
        return [start + "(\n" + "".join(f"    {name},\n" for name in kept) + ")"]

    def _borrow(self, origin: str, alias: ast.alias) -> None:
        """Has the submitted module that an import names keep what is taken from it."""
        name = alias.asname or alias.name
        self.plan.borrow(origin, alias.name, as_type=name in self.types)
        module = f"{origin}.{alias.name}".lstrip(".")
        self.plan.borrow(module, "", as_type=False)
        for dotted in [dotted for dotted in self.types if dotted.startswith(f"{name}.")]:
            self.plan.borrow(module, dotted[len(name) + 1 :], as_type=True)

    def _origin(self, node: Import) -> str:
        """The absolute name of the module in a `from` import, or "" for a plain `import`."""
        if isinstance(node, ast.Import):
            return ""
        package = dirname(self.source.path).split("/")
        above = package[: len(package) + 1 - node.level] if node.level else []
        return ".".join(filter(None, [*above, node.module]))

    def _is_solution(self, node: Import) -> bool:
        """Whether an import gives an answer away, as `from math import gcd` does for `gcd`."""
        origin = self._origin(node)
        if self.source.mark(node) or origin in self.plan.used or origin in self.plan.provided:
            return False
        names = set(bound_names(node))
        is_answer = bool(origin and names & (self.plan.wanted - self.plan.defined))
        return is_answer or origin in self.plan.secret

    def _is_borrowed(self, node: ast.stmt, name: str) -> bool:
        """Whether the statement only imports a name that some submitted module defines."""
        return isinstance(node, Import) and name in self.plan.defined

    def _is_only_for_typing(self, node: Import) -> bool:
        return any(
            isinstance(guard, ast.If) and "TYPE_CHECKING" in ast.unparse(guard.test)
            for guard in self.source.tree.body
            if node in getattr(guard, "body", ())
        )

    def _is_public(self, part: ast.expr) -> bool:
        """Whether a student has this name, or this attribute, with no help from the solution."""
        owner = part.value if isinstance(part, ast.Attribute) else part
        if not isinstance(owner, ast.Name):
            return True
        return all(
            self.source.mark(node) == "keep"
            or (owner is part and owner.id in self.plan.wanted)
            or (
                isinstance(node, Import)
                and self._origin(node) not in (*self.plan.used, *self.plan.secret)
            )
            for node in self.body
            if owner.id in bound_names(node)
        ) and not self._is_class_attribute(owner.id)

    def _is_class_attribute(self, name: str) -> bool:
        classes = [node for node in self.body if isinstance(node, ast.ClassDef)]
        members = [member for node in classes for member in node.body]
        is_global = any(name in bound_names(node) for node in self.body)
        return not is_global and any(
            name in bound_names(member) and self.source.mark(member) != "keep" for member in members
        )

    def _whole(self, node: ast.stmt, local: Collection[str] = ()) -> str:
        # The value too, since `NORTH = NORTH` in a class reads the name that it binds.
        self._mention(node, getattr(node, "value", None) or node, local=local)
        return self.source.whole(node)

    def _mention(
        self, *nodes: ast.AST, types: Collection[ast.AST] = (), local: Collection[str] = ()
    ) -> None:
        """Notes the module's names that some kept text needs."""
        for node in nodes:
            text = ast.unparse(node.value if isinstance(node, ast.keyword) else node)
            self.used.update(free_names(text, local))
        for annotation in (*types, *(a for node in nodes for a in signatures.types_in(node))):
            self.types.update(signatures.type_names(annotation))
        self.used |= self.types


def _gap(previous: str, block: str) -> str:
    """The line ends between two top-level blocks: most around a definition, as in PEP 8."""
    if any(each.startswith(("def ", "async ", "class ", "@")) for each in (block, previous)):
        return "\n\n\n"
    return "\n" if previous and "\n" not in block + previous else "\n\n"
