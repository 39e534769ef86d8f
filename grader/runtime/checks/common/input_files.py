"""Evaluates the keys that make a run's input from a check's given values: `files`, `stdin`, `args`.

For example, `files: {in.txt: words}` puts a file in the code's folder, with a line for each item of
the given list `words`. Building evaluates these expressions and stores the results. Grading uses
`listing` to show the files in a failure.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from grader.model.errors import Mistake
from grader.runtime.checks.common.expressions import (
    compiled,
    expression_names,
    parse,
    trusted_origins,
)
from grader.runtime.session.session import Session
from grader.worker import chance

FilesKey = dict[str, str] | str
"""An expression for each file by its name, or one expression for the whole mapping."""

InputFiles = dict[str, str | bytes | None]
"""Each file's content by its name. None stands for a file that must not be there."""

# How much a failure shows: lines of each file, files, and characters of each line.
_SHOWN_LINES = 12
_SHOWN_FILES = 4
_WIDTH = 200


def validate_files(files: FilesKey) -> None:
    """Raises a Mistake unless the key holds expressions."""
    for key, text in _expressions(files):
        parse(text, *key)


def evaluated(text: str, values: dict[str, Any], reference: Session, *key: str) -> Any:
    """The value of an expression of the given `values`. Only building evaluates it."""
    from grader.runtime.compare.display import display  # slow to import, and unused in grading

    scope = reference.staff.scope(trusted_origins(text, values, reference, secret=True, key=key))
    try:
        with chance.seeded(f"{text} {display(values)}"):
            return eval(compiled(text), scope | values)
    except Exception as error:
        cause = f"`{text.strip()}` raised {error!r}."
        raise Mistake(cause, "Mend it, or narrow `given`.", key=key) from None


def text_or_list(
    text: str, values: dict[str, Any], reference: Session, key: str
) -> str | list[str]:
    """The value of the expression under `args` or `stdin`, with each item of a list as a text."""
    value = evaluated(text, values, reference, key)
    try:
        return value if isinstance(value, str) else [str(item) for item in value]
    except Exception as error:
        cause = f"`{text.strip()}` gives no text or list: {error!r}."
        raise Mistake(cause, "Write one value as a list of one.", key=(key,)) from None


def typed_input(stdin: str, values: dict[str, Any], reference: Session) -> str:
    """The text that the expression under `stdin` gives."""
    return as_typed(text_or_list(stdin, values, reference, "stdin"))


def as_typed(lines: str | list[str]) -> str:
    """Standard input as a text. A list has a line for each item."""
    return lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)


def input_files(files: FilesKey, values: dict[str, Any], reference: Session) -> InputFiles:
    """The files for one input, of which `values` are the given names."""
    if isinstance(files, dict):
        made = {name: evaluated(files[name], values, reference, "files", name) for name in files}
    else:
        made = evaluated(files, values, reference, "files")
    if not isinstance(made, dict):
        fix = "Write each file on a line of its own, as `in.txt: EXPRESSION`."
        raise Mistake("This gives no mapping from names to contents.", fix, key=("files",))
    require_usable_names(made, reference, "files")
    return {name: _content(name, value) for name, value in made.items()}


def without_given(files: FilesKey, given: Iterable[str]) -> FilesKey:
    """The part of the key that is the same for every input."""
    names = set(given)
    if isinstance(files, str):
        return files if names.isdisjoint(expression_names(files)) else {}
    return {name: text for name, text in files.items() if names.isdisjoint(expression_names(text))}


def require_usable_names(names: Iterable[object], reference: Session, key: str) -> None:
    """Refuses a name that leaves the folder, or that would replace the student's work."""
    settings = reference.materials.settings
    for name in names:
        parts = set(name.split("/")) if isinstance(name, str) else {""}
        if parts & {"", ".", ".."} or set(str(name)) & set("\\:\0"):
            fix = "Use a name like `in.txt` or `data/in.txt`."
            raise Mistake(f"{name!r} is not a name in the code's folder.", fix, key=(key,))
        if name in (*settings.submit, *settings.optional):
            raise Mistake(f"{name} is a file that students hand in.", "Rename it.", key=(key,))


def as_bytes(content: str | bytes) -> bytes:
    """A file's content as it is on disk."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def listing(files: InputFiles) -> str:
    """The files as a terminal shows them, cut short."""
    rows = []
    for name, content in list(files.items())[:_SHOWN_FILES]:
        if content is None:
            rows.append(f"# There is no {name}.")
        elif not content:
            rows.append(f"# {name} is empty.")
        elif isinstance(content, bytes):
            rows.append(f"# {name} holds {content!r:.{_WIDTH}}")
        else:
            lines = content.removesuffix("\n").split("\n")
            rows += [f"$ cat {name}", *(line[:_WIDTH] for line in lines[:_SHOWN_LINES])]
            if len(lines) > _SHOWN_LINES:
                rows.append(f"# ... {len(lines) - _SHOWN_LINES} more lines")
            elif not content.endswith("\n"):
                rows.append(f"# {name} has no line break at its end.")
    if len(files) > _SHOWN_FILES:
        rows.append(f"# ... {len(files) - _SHOWN_FILES} more files")
    return "\n".join(rows)


def _expressions(files: FilesKey) -> list[tuple[tuple[str, ...], str]]:
    if isinstance(files, str):
        return [(("files",), files)]
    return [(("files", name), text) for name, text in files.items()]


def _content(name: str, value: object) -> str | bytes | None:
    """A file's content from its expression's value. Sets are refused, as they have no order."""
    if value is None or isinstance(value, str | bytes):
        return value
    if isinstance(value, Iterable) and not isinstance(value, dict | set | frozenset):
        return "".join(f"{line}\n" for line in value)
    cause = f"The content of {name} is a `{type(value).__name__}`."
    raise Mistake(cause, "Give a text, a list of lines, bytes, or None.", key=("files",))
