"""Reads YAML that holds Python text: every scalar stays text, and each value knows its line.

`reading.py` opens a spec with `YamlFile`. Ordinary YAML loading would turn `no` into False, and
`[1, 2]` into a list where staff mean Python source. So this module walks PyYAML's nodes itself, and
refuses the *traps* in which YAML would silently change Python text.

A `Key` is the path to a value, such as `("checks", 0, "call")`. In YAML's terms, a *plain* scalar
has no quotes, *flow* style is `[...]` or `{...}` on a line, and `<<` merges in another mapping. A
*transcript* is a Python session with `>>>` prompts.
"""

from __future__ import annotations

import functools
import re
import typing
from typing import Any, TypeVar

import pydantic
import yaml

from grader.model.errors import Mistake
from grader.runtime.checks import KINDS, kind_of_check
from grader.staff.spec.check_keys import Key, is_check, is_strategy, is_written_input
from grader.staff.spec.refusals import Refusals
from grader.staff.spec.syntax_mistakes import NO_BREAK_SPACE, USE_A_BLOCK, explain_syntax_error
from grader.staff.spec.type_mistakes import explain_invalid

T = TypeVar("T")

# A field that is named after a Python keyword ends with `_`, which its key in the spec doesn't.
CONFIG = pydantic.ConfigDict(
    extra="forbid",
    allow_inf_nan=False,
    alias_generator=lambda name: name.rstrip("_"),
)
# The keys whose values are ordinary words, and not Python.
_PROSE = ("title", "name", "part", "hint", "reason")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SWITCHES = ("true", "false", "yes", "no", "on", "off")
# Limits that stop YAML's aliases from expanding without end.
_MAX_DEPTH = 30
_MAX_VALUES = 100_000


class YamlFile:
    """A YAML file as `content` of lists, dicts and text, which can place a Mistake on a line.

    Given `refusals`, a trap in a check or under a top-level key is noted there, and that check or
    value is None in `content`.
    """

    def __init__(self, path: str, data: bytes, refusals: Refusals | None = None) -> None:
        self._refusals = refusals
        self.path = path
        self._lines: dict[Key, int] = {(): 1}
        self._values = 0
        try:
            self._text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data[: error.start].count(b"\n") + 1
            raise self._at(line, "This file is not UTF-8.", "Save it as UTF-8.") from None
        # Only the kinds that the text mentions are imported, which keeps building quick.
        kinds = [kind_of_check(mark) for mark in KINDS if mark in self._text]
        self._expression_keys = {name for kind in kinds for name in kind.expression_keys}
        self._transcript_keys = {name for kind in kinds for name in kind.transcript_keys}
        try:
            root = yaml.compose(self._text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise self._at(*explain_syntax_error(error, self._text)) from None
        except RecursionError:
            raise self._at(1, "This is nested too deep.", "Check the brackets.") from None
        except (ValueError, OverflowError):  # from an escape such as "\UFFFFFFFF"
            raise self._at(1, "A `\\` in double quotes is not valid.", USE_A_BLOCK) from None
        self.content: Any = self._plain(root, (), 0) if root else {}

    def placed(self, mistake: Mistake, base: Key = ()) -> Mistake:
        """Gives each mistake the line of its key, or of the nearest key above that."""
        for each in mistake.all():
            key = (*base, *each.key)
            while key not in self._lines:
                key = key[:-1]
            each.key, each.place = (), each.place or f"{self.path}:{self._lines[key]}"
        return mistake

    def validated(self, kind: type[T], content: Any, base: Key = ()) -> T:
        """`content` as an instance of a dataclass."""
        try:
            made: T = _adapter(typing.cast(Any, kind)).validate_python([content])[0]
        except pydantic.ValidationError as invalid:
            first, *others = explain_invalid(kind, content, invalid)
            first.others = others
            raise self.placed(first, base) from None
        for name, text in content.items():
            # Pydantic takes `n` for false, where `unchanged: n` means a name.
            if type(getattr(made, name, None)) is bool and str(text).lower() not in _SWITCHES:
                fix = "Write true or false. Names go in a list, such as `[n]`."
                raise self.placed(Mistake(f"`{name}` is {text!r}.", fix, key=(name,)), base)
        return made

    def _at(self, line: int, cause: str, fix: str) -> Mistake:
        return Mistake(cause, fix, place=f"{self.path}:{line}")

    def _inner(self, node: yaml.Node, key: Key, depth: int) -> Any:
        """A value within a list or a mapping, or None if its mistake has been noted."""
        if self._refusals is None or not (depth == 1 or is_check(key)):
            return self._plain(node, key, depth)
        with self._refusals.noting():
            return self._plain(node, key, depth)
        return None

    def _plain(self, node: yaml.Node, key: Key, depth: int) -> Any:
        """A node as lists, dicts and text. Notes the line of each key on the way."""
        line = self._lines.setdefault(key, node.start_mark.line + 1)
        self._values += 1
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            cause = "This is nested too deep, or an alias repeats too much."
            raise self._at(line, cause, "Write it out.")
        if re.match(r"(&\S+\s+)?!", self._text[node.start_mark.index : node.start_mark.index + 80]):
            cause = "YAML takes a leading `!` for a tag, and drops it."
            raise self._at(line, cause, f"Python's word for it is `not`. {USE_A_BLOCK}")
        if isinstance(node, yaml.ScalarNode):
            self._refuse_traps(node, key)
            return node.value
        is_flow = bool(getattr(node, "flow_style", False))
        if is_flow and self._is_expression(key):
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
            return [self._inner(item, (*key, n), depth + 1) for n, item in enumerate(node.value)]
        return self._mapping(node, key, depth)

    def _mapping(self, node: yaml.Node, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str) or _is_unbalanced(name):
                raise self._at(line, "YAML reads the `: ` in this text as a new key.", USE_A_BLOCK)
            if "\xa0" in name:
                raise self._at(line, NO_BREAK_SPACE, "Use a plain one.")
            if name == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._plain(value, key, depth + 1)
                continue
            inner = (*key, name)
            if name in own:
                cause = f"`{name}` is given twice, first on line {self._lines[inner]}."
                raise self._at(line, cause, "Remove one. A new check starts with `- name:`.")
            self._lines[inner] = line
            own[name] = self._inner(value, inner, depth + 1)
        return merged | own

    def _is_expression(self, key: Key) -> bool:
        """Whether `[1, 2]` is Python's list here, and not YAML's."""
        return (
            is_strategy(key)
            or is_written_input(key)
            or (is_check(key[:-2]) and key[-2] == "files")
            or (is_check(key[:-1]) and key[-1] in self._expression_keys)
        )

    def _refuse_traps(self, node: yaml.ScalarNode, key: Key) -> None:
        """Raises a Mistake if YAML has read this text differently from what staff surely meant."""
        line = node.start_mark.line + 1
        is_folded = node.style == ">" or node.end_mark.line > node.start_mark.line
        is_transcript = is_check(key[:-1]) and key[-1] in self._transcript_keys
        if is_transcript and node.style != "|" and is_folded:
            cause = "YAML folds the lines of this transcript into one."
            raise self._at(line, cause, f"Write `{key[-1]}: |`.")
        if re.search("[\ud800-\udfff]", node.value):
            raise self._at(line, "A `\\u` in double quotes gives half of a character.", USE_A_BLOCK)
        is_quoted = node.style in ("'", '"')
        if is_written_input(key) and is_quoted and not re.search("""['"(\\[{]""", node.value):
            cause = f"YAML drops these quotes, which leaves the expression `{node.value}`."
            raise self._at(line, cause, f'For a string, write "{node.value!r}".')
        rest = self._text[node.end_mark.index : node.end_mark.index + 200]
        if _is_plain(node) and node.value and re.match(r"[ \t]+#", rest):
            is_prose = key[-1:] and key[-1] in _PROSE
            is_cut = re.search("['\"]", _STRING.sub("", node.value)) or _is_unbalanced(node.value)
            # A comment follows. It is taken for a part of the text in prose such as `Question #1`,
            # and in code that it leaves with an open quote or bracket.
            if re.match(r" #\S", rest) if is_prose else is_cut:
                cause = f"YAML takes ` #` for a comment, and cuts this text to `{node.value}`."
                raise self._at(line, cause, "Put the text in quotes." if is_prose else USE_A_BLOCK)


@functools.cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    """An adapter for a list of `kind`, since Pydantic takes no config for a bare dataclass."""
    return pydantic.TypeAdapter(list[kind], config=CONFIG)


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_unbalanced(text: str) -> bool:
    """Whether code opens more brackets than it closes, a sign that YAML has cut it short."""
    code = _STRING.sub("", text)
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
