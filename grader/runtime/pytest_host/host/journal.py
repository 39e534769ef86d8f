"""Logs what tests do to stand-ins, so that a failure can show the calls that led to it.

The calls are written as a student would type them: `stack = Stack()`, then `stack.push(1)`, then
`stack.pop()`.
"""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Collection, Iterable
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from grader.runtime.pytest_host.standins.proxies import remote_of
from grader.wire.encode import safe_repr

_MOST_LOGGED = 5000
_MOST_SHOWN = 10
_RECENT = 3  # how many calls are shown if the failing statement made none
_MAX_ARGUMENT_LENGTH = 200  # characters for one argument
_EXPLAINERS = ("_pytest.assertion", "_pytest._io")  # these inspect values only to word a failure
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
_SPELLINGS = {
    **{f"__{name}__": f"{name}({{0}})" for name in ("len", "iter", "next", "str", "repr", "bool")},
    "__getitem__": "{0}[{1}]",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__contains__": "{1} in {0}",
    "__eq__": "{0} == {1}",
    "__ne__": "{0} != {1}",
    "__lt__": "{0} < {1}",
    "__gt__": "{0} > {1}",
    "__add__": "{0} + {1}",
    "__sub__": "{0} - {1}",
    "__mul__": "{0} * {1}",
}


class _Name(NamedTuple):
    """The expression that refers to a student's object, and the variables in that expression."""

    text: str
    variables: frozenset[str] = frozenset()


class Action:
    """One logged action of a test, such as a call or an assignment."""

    def __init__(
        self, test: str, code: CodeType, frame: FrameType, action: str, operands: tuple[Any, ...]
    ) -> None:
        self.test, self.action, self.operands = test, action, operands
        self.code, self.line, self.place = code, frame.f_lineno, frame.f_lasti
        self.text = ""  # set by `Journal._word`, as are the `variables`
        self.variables: set[str] = set()
        self.gave_none = False


class Journal:
    """The log of one pytest run."""

    def __init__(self, folder: str) -> None:
        """`folder` holds the test files."""
        self._folder = folder
        self._entries: deque[Action] = deque(maxlen=_MOST_LOGGED)
        self._origins: dict[str, Action] = {}  # the action that assigned each variable
        self._names: dict[int, _Name] = {}  # by the object's handle; a module's name is empty
        self._made: Counter[str] = Counter()

    def begin(
        self, test: str, action: str, operands: tuple[Any, ...], can_wait: bool
    ) -> Action | None:
        """Logs an action before it can change its arguments. None if it isn't worth showing.

        A call whose arguments can't change `can_wait`, and is worded only if a test fails.
        """
        frame: FrameType | None = sys._getframe(3)  # past the connection and the stand-in
        while frame:
            code = frame.f_code
            if code.co_filename.startswith(self._folder):
                entry = Action(test, code, frame, action, operands)
                if not (can_wait or self._word(entry)):
                    break
                self._entries.append(entry)
                return entry
            if str(frame.f_globals.get("__name__")).startswith(_EXPLAINERS):
                break
            frame = frame.f_back
        return None

    def note_module(self, module: Any) -> None:
        """Makes a module's members appear as `f(1)`, and not as `module.f(1)`."""
        if remote := remote_of(module):
            self._names[remote.number] = _Name("")

    def end(self, entry: Action, result: Any) -> None:
        """Completes an action. If its result is a new stand-in, invents a variable for that."""
        entry.gave_none = result is None
        remote = remote_of(result)
        if remote is None:
            return
        self._word(entry)
        if entry.action == "getattr":
            self._names.setdefault(remote.number, _Name(entry.text, frozenset(entry.variables)))
            if self._entries[-1] is entry:
                self._entries.pop()
        elif remote.number not in self._names:
            variable = self._new_variable(entry.test, type(result).__name__.lower())
            self._names[remote.number] = _Name(variable, frozenset([f"{entry.test} {variable}"]))
            entry.text = f"{variable} = {entry.text}"
            entry.variables.add(f"{entry.test} {variable}")
            self._origins[f"{entry.test} {variable}"] = entry
            if len(self._origins) > _MOST_LOGGED:
                del self._origins[next(iter(self._origins))]

    def calls(self, test: str, running: Collection[CodeType], lines: range) -> str:
        """The lines of Python that led to a failure.

        `lines` are the failing statement's, and `running` has the functions on the traceback. The
        result has that statement's actions, and the earlier actions on the same objects.
        """
        entries = list(filter(self._word, self._entries))
        own = [entry for entry in entries if entry.test == test and entry.code in running]
        own = own or [entry for entry in entries if entry.test == test]
        if not own:
            return ""
        del entries[entries.index(own[-1]) + 1 :]
        last = _last_pass([entry for entry in entries if entry.test == test], lines)
        variables = {variable for entry in last for variable in entry.variables}
        shown = []
        for entry in reversed(entries):
            is_for_effect = entry.test == test and entry.gave_none and not entry.variables
            if entry in last or is_for_effect or not variables.isdisjoint(entry.variables):
                shown.append(entry)
                variables |= entry.variables
        origins = [entry for name, entry in self._origins.items() if name in variables]
        forgotten = [entry for entry in origins if entry not in shown]
        return _briefly([entry.text for entry in forgotten + shown[::-1]])

    def _word(self, entry: Action) -> str:
        """Gives an action its text, unless it has that, and lets go of its operands."""
        if entry.operands:
            entry.text = self._action_source(entry.action, entry.operands, entry.variables)
            entry.operands = ()
        return entry.text

    def _new_variable(self, test: str, word: str) -> str:
        self._made[f"{test} {word}"] += 1
        count = self._made[f"{test} {word}"]
        return word if count == 1 else f"{word}{count}"

    def _action_source(self, action: str, operands: tuple[Any, ...], used: set[str]) -> str:
        """The action as Python source, or "" to leave it out. Adds its variables to `used`."""
        target = self._value_source(operands[0], used)
        owner = f"{target}." if target else ""
        if action in ("call", "method"):
            arguments, keywords = operands[-2:]
            texts = [self._value_source(value, used) for value in arguments]
            texts += [f"{name}={self._value_source(value, used)}" for name, value in keywords]
            return f"{target if action == 'call' else owner + operands[1]}({', '.join(texts)})"
        if action == "getattr" and not operands[1].startswith("__"):
            return f"{owner}{operands[1]}"
        if action == "setattr":
            return f"{owner}{operands[1]} = {self._value_source(operands[2], used)}"
        if action == "special":
            texts = [self._value_source(value, used) for value in operands[2:]]
            if operands[1] in _SPELLINGS:
                return _SPELLINGS[operands[1]].format(target, *texts)
            return f"{owner}{operands[1]}({', '.join(texts)})"
        return f"copy.{action}({target})" if action in ("copy", "deepcopy") else ""

    def _value_source(self, value: Any, used: set[str], room: int = _MAX_ARGUMENT_LENGTH) -> str:
        """A value as Python source, in about `room` characters. This never calls the job."""
        kind = type(value)
        if kind is int and value.bit_length() > 10_000:
            return f"<an int of {value.bit_length():,} bits>"
        if kind is int or kind is float or kind is bool or value is None:
            return repr(value)
        if kind in _BRACKETS and value:
            opening, closing = tuple(_BRACKETS[kind])
            comma = "," if kind is tuple and len(value) == 1 else ""
            return f"{opening}{', '.join(self._parts(value, used, room - 10))}{comma}{closing}"
        if remote := remote_of(value):
            name = self._names.get(remote.number) or _Name(f"<{kind.__name__}>")
            used |= name.variables
            return name.text
        if callable(value):
            return str(getattr(value, "__name__", kind.__name__))
        room = max(room, 30)
        text = _short_repr(value, room)
        return text if len(text) <= room else f"{text[:room]}..."

    def _parts(self, container: Any, used: set[str], room: int) -> Iterable[str]:
        for part in container.items() if type(container) is dict else container:
            if room <= 0:
                yield "..."
                return
            pieces = part if type(container) is dict else [part]
            text = ": ".join(self._value_source(piece, used, room) for piece in pieces)
            room -= len(text) + 2
            yield text


def _short_repr(value: Any, room: int) -> str:
    if type(value) in (str, bytes):
        return repr(value[: room + 1])
    if type(value).__module__.startswith("pandas"):  # whose `repr` takes milliseconds
        return f"<{type(value).__name__}>"
    if type(value) is deque:
        value = deque(islice(value, room))
    return " ".join(safe_repr(value, room + 1).split())


def _last_pass(entries: list[Action], lines: range) -> list[Action]:
    """The last actions made in these lines, or else the last few. Of a loop, only the last pass."""
    is_in_lines = entries[-1].line in lines
    found: dict[tuple[CodeType, int], Action] = {}
    for entry in reversed(entries):
        is_past = entry.line not in lines if is_in_lines else len(found) == _RECENT
        if is_past or (entry.code, entry.place) in found:
            break
        found[entry.code, entry.place] = entry
    return list(found.values())


def _briefly(lines: list[str]) -> str:
    """Joins the lines, and leaves out the middle of a long list."""
    if len(lines) > _MOST_SHOWN + 1:
        first = _MOST_SHOWN // 3
        lines[first : first - _MOST_SHOWN] = [f"# ... {len(lines) - _MOST_SHOWN} more calls"]
    return "\n".join(lines)
