"""Reads YAML that holds Python text: every scalar stays text, and each value knows its line."""

from __future__ import annotations

import dataclasses
import functools
import re
import typing
from typing import Any, TypeVar

import pydantic
import yaml

from grader.model.errors import Mistake, did_you_mean

Key = tuple[str | int, ...]
T = TypeVar("T")

CONFIG = pydantic.ConfigDict(
    extra="forbid",
    allow_inf_nan=False,
    use_attribute_docstrings=True,
    alias_generator=lambda name: name.rstrip("_"),
)
_BLOCK = "Put the text on its own line under a `|`, as in:\n    call: |\n      f({'a': 1})"
_PROSE = ("title", "name", "part", "hint", "reason")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NO_BREAK = "YAML doesn't take a no-break space, as copied from a page, for a space."
_SWITCHES = ("true", "false", "yes", "no", "on", "off")
_MAX_DEPTH = 30
_MAX_VALUES = 100_000
_WANTED = {
    "string": "text",
    "list": "a list, such as `[a, b]`",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
}


class YamlFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self._lines: dict[Key, int] = {(): 1}
        self._values = 0
        try:
            self._text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data[: error.start].count(b"\n") + 1
            raise self._at(line, "This file is not UTF-8.", "Save it as UTF-8.") from None
        try:
            root = yaml.compose(self._text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise self._unreadable(error) from None
        except RecursionError:
            raise self._at(1, "This is nested too deep.", "Check the brackets.") from None
        except (ValueError, OverflowError):  # from an escape such as "\UFFFFFFFF"
            raise self._at(1, "A `\\` in double quotes is not valid.", _BLOCK) from None
        self.content: Any = self._plain(root, (), 0) if root else {}

    def placed(self, mistake: Mistake, base: Key = ()) -> Mistake:
        """Gives a mistake the line of its key, or of the nearest key above that."""
        if mistake.place:
            return mistake
        key = (*base, *mistake.key)
        while key not in self._lines:
            key = key[:-1]
        return type(mistake)(mistake.cause, mistake.fix, place=f"{self.path}:{self._lines[key]}")

    def validated(self, kind: type[T], content: Any, base: Key = ()) -> T:
        """`content` as an instance of a dataclass."""
        try:
            made: T = _adapter(typing.cast(Any, kind)).validate_python([content])[0]
        except pydantic.ValidationError as invalid:
            raise self.placed(_explained(kind, content, invalid), base) from None
        for name, text in content.items():
            # Pydantic takes `n` for false, where `unchanged: n` means a name.
            if type(getattr(made, name, None)) is bool and str(text).lower() not in _SWITCHES:
                fix = "Write true or false. Names go in a list, such as `[n]`."
                raise self.placed(Mistake(f"`{name}` is {text!r}.", fix, key=(name,)), base)
        return made

    def _at(self, line: int, cause: str, fix: str) -> Mistake:
        return Mistake(cause, fix, place=f"{self.path}:{line}")

    def _unreadable(self, error: yaml.YAMLError) -> Mistake:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        number = mark.line if mark else self._text[: getattr(error, "position", 0)].count("\n")
        lines = [*self._text.splitlines(), ""]
        line = lines[number := min(number, len(lines) - 1)]
        context = getattr(error, "context_mark", None)
        if context and re.search("flow|quoted|simple key", getattr(error, "context", "")):
            line = lines[number := min(context.line, number)]  # where it began, not where it showed
        for near in (number, max(0, number - 1)):  # a key with one may only trip the next line
            if re.match(r"[ -]*(\w+:)?\xa0", lines[near]):
                return self._at(near + 1, _NO_BREAK, "Use a plain one.")
        if "\t" in line and "'\\t'" in str(problem):
            return self._at(number + 1, "YAML doesn't allow a tab here.", "Use spaces.")
        if "mapping values are not allowed" in str(problem) and line.count(": ") > 1:
            return self._at(number + 1, "YAML reads the second `: ` here as a new key.", _BLOCK)
        if line.startswith("```"):
            return self._at(number + 1, "This line is Markdown, not YAML.", "Remove it.")
        if re.search(r"(^ *|: )>>>", line):
            return self._at(number + 1, "A transcript must stand under `examples: |`.", "Add `|`.")
        if re.search(r"""(: |- )["'\[{*&!%@`]""", line):
            cause = f"YAML reads a leading quote, bracket or sign as its own: {problem}."
            return self._at(number + 1, cause, _BLOCK)
        if isinstance(error, yaml.reader.ReaderError):
            cause = f"This line has the control character U+{ord(self._text[error.position]):04X}."
            return self._at(number + 1, cause, "Remove it, and save the file as UTF-8.")
        return self._at(number + 1, f"This is not valid YAML: {problem}.", "Check the indentation.")

    def _plain(self, node: yaml.Node, key: Key, depth: int) -> Any:
        line = self._lines.setdefault(key, node.start_mark.line + 1)
        self._values += 1
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            cause = "This is nested too deep, or an alias repeats too much."
            raise self._at(line, cause, "Write it out.")
        if re.match(r"(&\S+\s+)?!", self._text[node.start_mark.index : node.start_mark.index + 80]):
            cause = "YAML takes a leading `!` for a tag, and drops it."
            raise self._at(line, cause, f"Python's word for it is `not`. {_BLOCK}")
        if isinstance(node, yaml.ScalarNode):
            self._refuse_traps(node, key)
            return node.value
        is_flow = bool(getattr(node, "flow_style", False))
        if is_flow and _is_expression(key):
            return self._text[node.start_mark.index : node.end_mark.index]
        is_list = isinstance(node, yaml.SequenceNode)
        for part in node.value if is_list else (part for pair in node.value for part in pair):
            if is_flow and _is_plain(part) and _is_unbalanced(part.value):
                raise self._at(
                    part.start_mark.line + 1,
                    f"Inside {{ }} or [ ], YAML splits `{part.value}...` at the comma.",
                    "Write each entry on a line of its own, without the braces or brackets.",
                )
        if is_list:
            return [self._plain(item, (*key, n), depth + 1) for n, item in enumerate(node.value)]
        return self._mapping(node, key, depth)

    def _mapping(self, node: yaml.Node, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str) or _is_unbalanced(name):
                raise self._at(line, "YAML reads the `: ` in this text as a new key.", _BLOCK)
            if "\xa0" in name:
                raise self._at(line, _NO_BREAK, "Use a plain one.")
            if name == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._plain(value, key, depth + 1)
                continue
            inner = (*key, name)
            if name in own:
                cause = f"`{name}` is given twice, first on line {self._lines[inner]}."
                raise self._at(line, cause, "Remove one. A new check starts with `- name:`.")
            self._lines[inner] = line
            own[name] = self._plain(value, inner, depth + 1)
        return merged | own

    def _refuse_traps(self, node: yaml.ScalarNode, key: Key) -> None:
        line = node.start_mark.line + 1
        is_folded = node.style == ">" or node.end_mark.line > node.start_mark.line
        if key[-1:] == ("examples",) and node.style != "|" and is_folded:
            cause = "YAML folds the lines of this transcript into one."
            raise self._at(line, cause, "Write `examples: |`.")
        if re.search("[\ud800-\udfff]", node.value):
            raise self._at(line, "A `\\u` in double quotes gives half of a character.", _BLOCK)
        is_input = key[-3:-2] == ("also",)
        if is_input and node.style in ("'", '"') and not re.search("""['"(\\[{]""", node.value):
            cause = f"YAML drops these quotes, which leaves the expression `{node.value}`."
            raise self._at(line, cause, f'For a string, write "{node.value!r}".')
        rest = self._text[node.end_mark.index : node.end_mark.index + 200]
        if _is_plain(node) and node.value and re.match(r"[ \t]+#", rest):
            is_prose = key[-1:] and key[-1] in _PROSE
            is_cut = re.search("['\"]", _STRING.sub("", node.value)) or _is_unbalanced(node.value)
            if re.match(r" #\S", rest) if is_prose else is_cut:
                cause = f"YAML takes ` #` for a comment, and cuts this text to `{node.value}`."
                raise self._at(line, cause, "Put the text in quotes." if is_prose else _BLOCK)


@functools.cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    """Of a list, since an adapter takes no settings for a dataclass itself."""
    return pydantic.TypeAdapter(list[kind], config=CONFIG)


def _is_expression(key: Key) -> bool:
    """Where `[1, 2]` is Python's list, and not YAML's."""
    if "runs" in key or "given" in key:
        return key[-2:-1] == ("given",)
    return key[-3:-2] == ("also",) or key[-1:] in (("call",), ("args",), ("stdin",))


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_unbalanced(text: str) -> bool:
    code = _STRING.sub("", text)
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))


def _explained(kind: type, content: Any, invalid: pydantic.ValidationError) -> Mistake:
    unknown = "unexpected_keyword_argument"
    found = [(error, _real_key(content, error["loc"][1:])) for error in invalid.errors()]
    # A misspelt key explains a missing one, and of a union's branches the deepest came closest.
    error, key = max(
        found,
        key=lambda pair: (pair[0]["type"] == unknown, len(pair[1]), pair[0]["type"] == "missing"),
    )
    name = error["loc"][-1]
    if error["type"] == unknown:
        known = _keys_at(kind, key[:-1])
        fix = did_you_mean(str(name), known) or f"The keys are: {', '.join(known)}."
        return Mistake(f"`{name}` is not a key here.", fix, key=key)
    if error["type"] == "missing":
        return Mistake(f"`{name}` is missing.", f"Add `{name}:`.", key=key)
    subject = next((f"`{part}`" for part in reversed(key) if isinstance(part, str)), "The file")
    if key and isinstance(key[-1], int):
        subject = f"An entry of {subject}"
    choices = dict.fromkeys(_wanted(other["msg"]) for other, at in found if at == key)
    wanted = " or ".join(choices)
    shown = repr(error["input"])[:60] if error["input"] != "" else "empty"
    fix = f"Write one value. {_BLOCK}" if wanted == "text" else f"Write {wanted}."
    return Mistake(f"{subject} is {shown}, but should be {wanted}.", fix, key=key)


def _wanted(message: str) -> str:
    wanted = re.sub(r"^Input should be (a valid )?|, (unable|got).*", "", message)
    return _WANTED.get(wanted, "keys with values" if "dictionary" in wanted else wanted)


def _real_key(content: Any, location: Key) -> Key:
    """Without the names that Pydantic gives to the branches of a union."""
    key = []
    for part in location:
        if (isinstance(content, dict) and part in content) or (
            isinstance(content, list) and isinstance(part, int)
        ):
            content = content[part]  # type: ignore[index]
            key.append(part)
    return tuple(key)


def _keys_at(kind: Any, key: Key) -> list[str]:
    for part in key:
        hints = {name.rstrip("_"): hint for name, hint in typing.get_type_hints(kind).items()}
        options = [hints[part]] if part in hints else [kind]
        while not dataclasses.is_dataclass(kind := options.pop()):
            options += typing.get_args(kind)
    # A check's `part` is filled in from the part that it stands in.
    fields = [f for f in dataclasses.fields(kind) if (f.name, f.default) != ("part", "")]
    return [field.name.rstrip("_") for field in fields]
