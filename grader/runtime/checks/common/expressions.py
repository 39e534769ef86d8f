"""Helpers for the Python expressions in a spec, such as `call: double(n)`. All kinds use them.

They parse and compile an expression, list the names that it needs, find those names in staff's
modules, and write a call with its values for a report, as in `double(3)`.
"""

from __future__ import annotations

import ast
import builtins
import functools
import re
import sys
from collections.abc import Collection, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from grader.model.errors import Mistake, did_you_mean

if TYPE_CHECKING:
    from grader.runtime.session.session import Session

# The most characters that a value may have and still be written in place of its name.
_INLINE = 70
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What Python's parser raises for text that it can't take."""


def parse(text: str, *key: str | int) -> ast.expr:
    """The syntax tree of an expression. Raises a Mistake at the spec's `key` for other text."""
    try:
        # Parentheses let the text span lines, but would also make `a) + (b` valid. Parsing the text
        # in square brackets first catches that, and an empty text.
        if getattr(ast.parse(f"[\n{text}\n]", mode="eval").body, "elts", None) == []:
            raise SyntaxError("it is empty")
        compiled(text)  # the parser alone lets `await`, `yield` and a repeated argument through
        return ast.parse(f"(\n{text}\n)", mode="eval").body
    except UNREADABLE as error:
        # The brackets that were put around it are not the author's.
        cause = re.sub(r" on line \d+| \(detected at.*", "", getattr(error, "msg", repr(error)))
        if "closing parenthesis" in cause:
            cause = "its brackets don't match"
        fix = "Leave `await` out: an awaitable result is awaited." if "'await'" in cause else ""
        if key in (("stdin",), ("args",)):
            fix = f'Write a Python list, such as `{key[0]}: ["Ann", "3"]`.'
        elif text.startswith("assert "):
            fix = "Leave `assert` out. Put the call under `call`, and what is true under `holds`."
        raise Mistake(
            f"`{text.strip()[:200]}` is not a Python expression: {cause.rstrip('.?')}.",
            fix or "Write one expression, and check its brackets and quotes.",
            key=key,
        ) from None


@functools.cache
def compiled(text: str) -> CodeType:
    """An expression, ready for `eval`. It may span several lines."""
    return compile(f"(\n{text}\n)", "<spec>", "eval", dont_inherit=True)


def free_names(source: str, bound: Collection[str] = ()) -> list[str]:
    """The global names that some statements read and don't bind themselves."""
    import symtable

    def globals_read(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (
            s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()
        )
        for child in table.get_children():
            yield from globals_read(child)

    # Inside a function, `await` is allowed and comprehensions have the same scope in all versions.
    body = ast.parse(source).body or [ast.Pass()]
    function = ast.parse("async def check(): pass").body[0]
    assert isinstance(function, ast.AsyncFunctionDef)
    function.body = [node for node in body if not _is_star_import(node)] or [ast.Pass()]
    table = symtable.symtable(ast.unparse(function), "<spec>", "exec")
    return [name for name in dict.fromkeys(globals_read(table)) if name not in bound]


def _is_star_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.names[0].name == "*"


def expression_names(text: str, bound: Collection[str] = ()) -> list[str]:
    """The global names that an expression reads, other than the `bound` ones."""
    return free_names(f"(\n{text}\n)", bound)


@functools.cache
def names_in(text: str) -> frozenset[str]:
    """`expression_names` for grading, where the same few expressions come up again and again."""
    return frozenset(expression_names(text))


def trusted_origins(
    text: str, bound: Collection[str], session: Session, *, secret: bool, key: tuple[str | int, ...]
) -> dict[str, str]:
    """Maps each name that the text needs to the module of staff's that defines the name.

    The text is *trusted*: it runs outside the sandbox, so it can't use the student's names. `bound`
    has the names that the check supplies. Students get public.py but not helpers.py, so only a
    `secret` text, which stays out of the kit, may use helpers.py.
    """
    materials = session.materials
    own = [name for name in ("public", "helpers") if f"{name}.py" in materials.staff]
    origins = {}
    for name in expression_names(text, bound):
        provided = materials.staff_names.get(name, "")
        found = [provided] if provided in materials.provided_modules else []
        found = found or [module for module in own if hasattr(session.staff.module(module), name)]
        if found[:1] == ["helpers"] and not secret:
            raise Mistake(
                f"This check is visible, but `{name}` is in helpers.py, which students don't get.",
                f"Move `{name}` to public.py, or don't make the check visible.",
                key=key,
            )
        if found:
            origins[name] = found[0]
        elif (
            name in materials.module_of
            and name not in sys.stdlib_module_names
            and not hasattr(builtins, name)
        ):
            raise Mistake(
                f"`{name}` is the student's, and this expression runs outside the sandbox.",
                "Call it in `call`, which may give a tuple of results, and use `result` here.",
                key=key,
            )
        elif not hasattr(builtins, name):
            known = [known for module in own for known in vars(session.staff.module(module))]
            raise Mistake(
                f"`{name}` is not defined here.",
                did_you_mean(name, [*bound, *known, *materials.staff_names, *dir(builtins)])
                or "Define or import it in helpers.py, or in public.py for a visible check.",
                key=key,
                undefined=name,
            )
    return origins


def call_text(call: str, values: dict[str, Any], named: Collection[str] = ()) -> str:
    """The call as a student could type it. Inputs that are long or `named` are assigned first."""
    from grader.runtime.compare.display import display

    tree = parse(call)
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in values]
    arguments = {
        id(argument)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        for argument in (*node.args, *(keyword.value for keyword in node.keywords))
    }
    lines = []
    for name, value in values.items():
        text = display(value)
        places = [node for node in uses if node.id == name]
        # Write a value in place only if it is short and is used once, as a whole argument.
        fits = len(places) == 1 and len(text) <= _INLINE and id(places[0]) in arguments
        if fits and name not in named:
            places[0].id = text
        elif places or name in named:
            lines.append(f"{name} = {text}")
    return "\n".join([*lines, ast.unparse(tree)])
