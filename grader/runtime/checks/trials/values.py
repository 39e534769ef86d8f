"""Decodes the values in a trial's replies, for comparing them and for staff's conditions.

Replies hold values as *trees* of JSON data, and `Values` turns a tree back into a Python object.
The judge of a trial (`judging.py`) uses a `Values` for that, and to get the variables of a
*condition*: an expression of staff's such as `holds: result >= 0`.

In an `object` check, each step is followed by *observations*, such as `len(it)`, which only look at
the object. Each observation is a step of the trial too.
"""

from __future__ import annotations

import importlib
import json
from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any, NamedTuple

from grader.runtime.checks.common.expressions import names_in
from grader.runtime.checks.common.predicates import staff_scope
from grader.runtime.checks.trials.keys import TrialKeys
from grader.runtime.checks.trials.records import (
    FIRST,
    Action,
    Recording,
    Rule,
    Step,
    Trial,
    leeway_of,
    reply_of,
)
from grader.runtime.checks.trials.replies import NO_VALUE, Reply
from grader.runtime.compare.tolerance import Leeway
from grader.runtime.session.replies import Where, require_shape
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode
from grader.wire.decode import Decoder, libraries_in
from grader.wire.encode import Encoder
from grader.wire.functions import without_functions
from grader.wire.inputs import InputDecoder, step_values
from grader.wire.yielded import Yielded, YieldedList


def given_values(action: Action, step: Step, staff: StaffCode) -> dict[str, Any]:
    """A fresh copy of the step's values, by name."""
    values = step_values(json.loads(step.values), lambda tree: staff.decode(tree, InputDecoder))
    return dict(zip(action.names, values, strict=True))


class Done(NamedTuple):
    """A finished step with its observations: an entry of the `history` that a condition sees."""

    step: str
    given: dict[str, Any]
    result: Any
    error: str | None
    observed: list[Any]


class Values:
    """One submission's replies to one trial. A `place` is the number of a step in the trial.

    Each method decodes anew, so a condition that changes a value can't affect another condition.
    """

    def __init__(
        self, check: TrialKeys, recording: Recording, session: Session, trial: Trial
    ) -> None:
        self.check = check
        self.recording = recording
        self.session = session
        self.trial = trial
        self.heard: dict[int, Reply] = {}  # the replies that differ from the expected ones
        self._expected: dict[int, Reply] = {}
        self._history: dict[int, Done] = {}

    def action(self, place: int) -> Action:
        """The action that the step takes."""
        return self.check.actions[self.trial.steps[place].action]

    def rule(self, place: int) -> Rule:
        """What is judged of the step."""
        return self.recording.rules[self.trial.steps[place].action]

    def leeway(self, place: int) -> Leeway:
        """How a right reply may differ from the expected one."""
        return leeway_of(self.trial.expected[place]) or self.rule(place).leeway

    def expected(self, place: int) -> Reply:
        """The reference's reply, as far as it is judged."""
        if place not in self._expected:
            self._expected[place] = Reply.stored(reply_of(self.trial.expected[place]))
        return self._expected[place]

    def reply(self, place: int) -> Reply:
        """The submission's reply."""
        return self.heard.get(place) or self.expected(place)

    def given(self, place: int) -> dict[str, Any]:
        """The step's values as they were before it ran."""
        return given_values(self.action(place), self.trial.steps[place], self.session.staff)

    def given_as_sent_back(self, place: int) -> dict[str, Any]:
        """The same values as they would come back from the sandbox: a Counter as a dict, say."""
        given = self.given(place)
        encoder = Encoder(self.session.materials.provided_modules)
        tree = encoder.encode(without_functions(list(given.values())))
        return dict(zip(given, self.decoded(place, tree), strict=True))

    def result(self, place: int, reply: Reply, libraries: Collection[str] | None = None) -> Any:
        """The step's result. Arrays and tables of the `libraries` become real ones."""
        # For a comparison such as `f(2) == 4`, the expected reply may hold only True or False. If
        # the comparison is split, the sandbox sent only `f(2)`, and the comparing is done here.
        if reply.outcome is not None:
            return reply.outcome
        if split := self.rule(place).split:
            return split.outcome(self.decoded(place, reply.tree, ()), self.given(place))
        return self.decoded(place, reply.tree, libraries)

    def after(
        self, place: int, reply: Reply, libraries: Collection[str] | None = None
    ) -> dict[str, Any]:
        """The arguments that the rule watches for changes, as the step left them, by name."""
        names = self.rule(place).watched
        values = self.decoded(place, reply.after or [], libraries)
        require_shape(values, (object,) * len(names))
        return dict(zip(names, values, strict=True))

    def decoded(self, place: int, tree: Any, libraries: Collection[str] | None = None) -> Any:
        """The value of an encoded tree from a reply to this step."""
        # An iterator comes back as the items that it yielded. As a `YieldedList`, it counts as a
        # list.
        allows_iterator = not self.rule(place).split and (
            self.leeway(place).iterators == "anywhere" or '{"yielded"' in self.trial.expected[place]
        )
        yielded = YieldedList if allows_iterator else Yielded
        return self.session.staff.decode(tree, lambda load: Decoder(load, yielded, libraries))

    def libraries(self, place: int) -> Collection[str]:
        """The libraries, such as NumPy, whose values the expected reply holds.

        Conditions get real objects of these, and portable stand-ins for any other library's.
        """
        key = ("libraries", self.trial.expected[place])
        if key not in self.recording.cache:
            trees = [self.expected(place).tree, self.expected(place).after]
            self.recording.cache[key] = libraries_in(trees, self.session.staff.provided_module)
        libraries: Collection[str] = self.recording.cache[key]
        return libraries

    def import_ahead(self, place: int) -> None:
        """Does the slow imports now, so that their time isn't charged to the student's value."""
        staff_scope(self.session, self.recording.origins)
        for library in self.libraries(place) if self.check.has_predicates() else ():
            importlib.import_module(library)
        # Decode the given values once, since a table among them imports its library.
        if "has imported" not in self.recording.cache:
            self.recording.cache["has imported"] = bool(self.given(place))  # they may be tables

    def step_before(self, place: int) -> int:
        """The place of the step that an observation follows. For any other step, its own place."""
        while self.action(place).is_observation:
            place -= 1
        return place

    def scope(self, text: str, subject: int, last: int) -> dict[str, Any]:
        """The variables for the expression `text`, which is about the step at the place `subject`.

        The replies are known up to the place `last`, which may be that of a later observation.
        """
        reply, libraries = self.reply(subject), self.libraries(subject)
        step = self.step_before(subject)
        instance = self.trial.steps[step].instance
        earlier = [
            place
            for place, other in enumerate(self.trial.steps[:step])
            if other.instance == instance and not self.action(place).is_observation
        ]
        figure = reply.tree if self.rule(subject).draws == "result" else reply.figure
        # Decoding takes time, so only the variables that the expression uses are made.
        makers: dict[str, Callable[[], Any]] = {
            "result": lambda: self.result(subject, reply, libraries),
            "expected": lambda: self.result(subject, self.expected(subject), libraries),
            "printed": lambda: reply.printed,
            "figure": lambda: None if figure is NO_VALUE else self.decoded(subject, figure),
            "after": lambda: (
                reply.after and SimpleNamespace(**self.after(subject, reply, libraries))
            ),
            "error": lambda: self._error(subject),
            "step": lambda: self.action(step).source,
            "observed": lambda: self._done(step, last).observed,
            "before": lambda: self._remembered(earlier[-1]).observed if earlier else [],
            "history": lambda: [*map(self._remembered, earlier), self._done(step, last)],
        }
        used = names_in(text).intersection(self.check.seen_by_holds)
        # The values that the object was made with stay visible in all of its later steps.
        lasting = [n for n in earlier if self.trial.steps[n].action == FIRST]
        return {
            **staff_scope(self.session, self.recording.origins),
            **{name: makers[name]() for name in used},
            **{name: value for n in (*lasting, step) for name, value in self.given(n).items()},
        }

    def _error(self, place: int) -> Any:
        """A call's exception with its attributes. Of a series' step, only the name is known."""
        reply = self.reply(place)
        if self.check.mode == "series" or not reply.error:
            return next(iter(reply.raised), None)
        carried = self.decoded(place, reply.error["carried"], self.libraries(place))
        require_shape(carried, Where(dict, lambda fields: all(type(n) is str for n in fields)))
        return _Raised(reply.error["text"], carried)

    def _remembered(self, step: int) -> Done:
        """The history's entry for an earlier step, with all its observations. Cached."""
        if step not in self._history:
            looks = sum(action.is_observation for action in self.check.actions)
            self._history[step] = self._done(step, step + looks)
        return self._history[step]

    def _done(self, step: int, last: int) -> Done:
        places = range(step, last + 1)
        result, *observed = (self.result(n, self.reply(n), self.libraries(n)) for n in places)
        return Done(self.action(step).source, self.given(step), result, self._error(step), observed)


class _Raised:
    """An exception as `error_holds` sees it: its `args`, its attributes and its text."""

    def __init__(self, text: str, carried: dict[str, Any]) -> None:
        vars(self).update(carried)
        self._text = text

    def __str__(self) -> str:
        return self._text
