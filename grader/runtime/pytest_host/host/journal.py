"""Notes what tests do to stand-ins, so that a failure can show it as the student would type it."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Collection, Iterable
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from grader.runtime.pytest_host.standins.proxies import remote_of
from grader.wire.encode import safe_repr

_MOST_NOTED = 5000
_MOST_SHOWN = 10
_RECENT = 3  # calls that are shown if the failing statement made none
_ROOM = 200  # characters for one argument
_EXPLAINERS = ("_pytest.assertion", "_pytest._io")  # they only look, to word a failure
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
    """How an object of the student's is written, and the variables that this text uses."""

    text: str
    variables: frozenset[str] = frozenset()


class Step:
    """One thing that a test did."""

    def __init__(self, test: str, frame: FrameType) -> None:
        self.test = test
        self.code, self.line, self.place = frame.f_code, frame.f_lineno, frame.f_lasti
        self.text = ""
        self.variables: set[str] = set()
        self.is_lookup = False
        self.gave_none = False


class Journal:
    """The steps of one pytest run."""

    def __init__(self, folder: str) -> None:
        """`folder` has the tests."""
        self._folder = folder
        self._steps: deque[Step] = deque(maxlen=_MOST_NOTED)
        self._origins: dict[str, Step] = {}  # the step that made each variable
        self._names: dict[int, _Name] = {}  # by the sandbox's number; a module's is empty
        self._made: Counter[str] = Counter()

    def begin(self, test: str, action: str, operands: tuple[Any, ...]) -> Step | None:
        """Notes an action before it can change its arguments. None if it isn't worth showing."""
        frame = self._frame_of_test()
        if frame is None:
            return None
        step = Step(test, frame)
        step.text = self._spelt(action, operands, step.variables)
        step.is_lookup = action == "getattr"
        if not step.text:
            return None
        self._steps.append(step)
        return step

    def note_module(self, module: Any) -> None:
        """Has the module's members written without its name."""
        if remote := remote_of(module):
            self._names[remote.number] = _Name("")

    def end(self, step: Step, result: Any) -> None:
        """Gives a name to a result that stays in the sandbox."""
        step.gave_none = result is None
        remote = remote_of(result)
        if remote is None:
            return
        if step.is_lookup:
            self._names.setdefault(remote.number, _Name(step.text, frozenset(step.variables)))
            if self._steps[-1] is step:
                self._steps.pop()
        elif remote.number not in self._names:
            variable = self._new_variable(step.test, type(result).__name__.lower())
            self._names[remote.number] = _Name(variable, frozenset([f"{step.test} {variable}"]))
            step.text = f"{variable} = {step.text}"
            step.variables.add(f"{step.test} {variable}")
            self._origins[f"{step.test} {variable}"] = step
            if len(self._origins) > _MOST_NOTED:
                del self._origins[next(iter(self._origins))]

    def calls(self, test: str, running: Collection[CodeType], lines: range) -> str:
        """The steps that led to a failure in these lines, while that code was running."""
        steps = list(self._steps)
        own = [step for step in steps if step.test == test and step.code in running]
        own = own or [step for step in steps if step.test == test]
        if not own:
            return ""
        del steps[steps.index(own[-1]) + 1 :]
        last = _last_round([step for step in steps if step.test == test], lines)
        variables = {variable for step in last for variable in step.variables}
        shown = []
        for step in reversed(steps):
            is_for_effect = step.test == test and step.gave_none and not step.variables
            if step in last or is_for_effect or not variables.isdisjoint(step.variables):
                shown.append(step)
                variables |= step.variables
        origins = [step for name, step in self._origins.items() if name in variables]
        forgotten = [step for step in origins if step not in shown]
        return _briefly([step.text for step in forgotten + shown[::-1]])

    def _frame_of_test(self) -> FrameType | None:
        frame: FrameType | None = sys._getframe(4)  # past this module and the connection
        while frame and not frame.f_code.co_filename.startswith(self._folder):
            if str(frame.f_globals.get("__name__")).startswith(_EXPLAINERS):
                return None
            frame = frame.f_back
        return frame

    def _new_variable(self, test: str, word: str) -> str:
        self._made[f"{test} {word}"] += 1
        count = self._made[f"{test} {word}"]
        return word if count == 1 else f"{word}{count}"

    def _spelt(self, action: str, operands: tuple[Any, ...], used: set[str]) -> str:
        """The action as Python, or nothing. Adds the variables in it to `used`."""
        target = self._written(operands[0], used)
        owner = f"{target}." if target else ""
        if action in ("call", "method"):
            arguments, keywords = operands[-2:]
            texts = [self._written(value, used) for value in arguments]
            texts += [f"{name}={self._written(value, used)}" for name, value in keywords]
            return f"{target if action == 'call' else owner + operands[1]}({', '.join(texts)})"
        if action == "getattr" and not operands[1].startswith("__"):
            return f"{owner}{operands[1]}"
        if action == "setattr":
            return f"{owner}{operands[1]} = {self._written(operands[2], used)}"
        if action == "special":
            texts = [self._written(value, used) for value in operands[2:]]
            if operands[1] in _SPELLINGS:
                return _SPELLINGS[operands[1]].format(target, *texts)
            return f"{owner}{operands[1]}({', '.join(texts)})"
        return f"copy.{action}({target})" if action in ("copy", "deepcopy") else ""

    def _written(self, value: Any, used: set[str], room: int = _ROOM) -> str:
        """A value in about `room` characters. It never asks the sandbox."""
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
            text = ": ".join(self._written(piece, used, room) for piece in pieces)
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


def _last_round(steps: list[Step], lines: range) -> list[Step]:
    """The last steps that were made in these lines, or else the last few. A loop counts once."""
    is_in_lines = steps[-1].line in lines
    found: dict[tuple[CodeType, int], Step] = {}
    for step in reversed(steps):
        is_past = step.line not in lines if is_in_lines else len(found) == _RECENT
        if is_past or (step.code, step.place) in found:
            break
        found[step.code, step.place] = step
    return list(found.values())


def _briefly(lines: list[str]) -> str:
    if len(lines) > _MOST_SHOWN + 1:
        first = _MOST_SHOWN // 3
        lines[first : first - _MOST_SHOWN] = [f"# ... {len(lines) - _MOST_SHOWN} more calls"]
    return "\n".join(lines)
