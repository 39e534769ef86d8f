"""Writes a failing call, series or transcript as a plain script. See `common/replay.py`."""

from __future__ import annotations

import ast
import builtins
import json

from grader.runtime.checks.common.expressions import names_in
from grader.runtime.checks.common.replay import Script, Unreplayable, renamed, scripted
from grader.runtime.checks.trials.dialogues import all_outputs, expected_output
from grader.runtime.checks.trials.judging import Judge
from grader.runtime.checks.trials.values import Values
from grader.wire.yielded import Yielded


def replay(judges: list[Judge], *, was_stopped: bool) -> str:
    """The script for the judges' trials, in order. Empty if no plain script can repeat them."""
    check, session, recording = judges[0].check, judges[0].session, judges[0].values.recording
    materials = session.materials

    def write(script: Script) -> None:
        for name in recording.names:
            if name in materials.required_names or not hasattr(builtins, name):
                home = materials.staff_names.get(name) or materials.module_of.get(name)
                script.import_name(name, home or materials.submitted_modules[0])
        for judge in judges:
            with script.seeded(judge.trial.steps[0].seed, _varying(script, judge)):
                script.lay(judge.trial.files or {})
                for place in range(len(judge.trial.steps)):
                    _Step(script, judge, place).add()

    return scripted(check, session, was_stopped, write)


def _varying(script: Script, judge: Judge) -> str:
    """An expression for what must vary among a call's repeats. Empty if nothing must."""
    varies, values = getattr(judge.check, "varies", False), judge.values
    if not varies or values.expected(0).raised:
        return ""
    if varies is True:
        changed = [f"after.{n}" for n in values.rule(0).watched if n not in values.rule(0).kept]
        played = ["terminal.result"] * bool(judge.check.player_call)
        return f"[{', '.join([*played, 'result', *changed])}]"
    script.import_used(varies, values.recording.origins)
    return f"({str(varies).strip()})"


class _Step:
    """Adds one step to a script: its values, its line, and the tests of what the line did."""

    def __init__(self, script: Script, judge: Judge, place: int) -> None:
        self.script, self.judge, self.place = script, judge, place
        self.values: Values = judge.values
        self.step = judge.trial.steps[place]
        self.action, self.rule = self.values.action(place), self.values.rule(place)
        self.right = self.values.expected(place)
        self.tree = ast.parse(self._own(self.action.source))
        self.is_expression = [type(node) for node in self.tree.body] == [ast.Expr]

    def add(self) -> None:
        script, values, check = self.script, self.values, self.judge.check
        if self.right.was_skipped and self.right.outcome is None:
            return
        shares_values = not isinstance(json.loads(self.step.values), list)
        if self.rule.draws or shares_values:
            raise Unreplayable
        leeway = script.leeway = values.leeway(self.place)
        script.noise = max([script.noise, *leeway.noise.distances.values()])
        script.text_noise = max(script.text_noise, leeway.text_noise)
        self._set_given()
        with script.block(self._terminal()):
            self._run()
        self._test_effects()
        if self.is_expression and not self.right.raised and check.is_compared(self.action):
            self._test_result()
        self._test_conditions()

    def _set_given(self) -> None:
        for name, value in self.values.given(self.place).items():
            self.script.add(f"{self._own(name)} = {self.script.literal(value)}")

    def _terminal(self) -> str:
        recording = self.values.recording
        if self.judge.check.player_call:
            self.script.add("result = None  # in case the player finishes first")
            return self.script.player(recording.origins, ends_input=False)
        if not (recording.stdin or self.rule.prints or "printed" in self.judge.check.sees):
            return ""
        typed = recording.stdin[self.judge.trial.case] if recording.stdin else ""
        line = self.script.terminal(typed, expected_output(self.right), all_outputs(recording))
        if typed and self.place and self.judge.check.mode == "transcript":
            return line.replace(repr(typed), "terminal.keyboard.read()", 1)  # the examples share it
        return line

    def _run(self) -> None:
        script, check = self.script, self.judge.check
        target = "result = _ = " if check.mode == "transcript" else "result = "
        lines = (target * self.is_expression + ast.unparse(self.tree)).splitlines()
        if check.judges_errors(self.action) or "await " in self.action.source:
            raise Unreplayable
        if not self.right.raised:
            script.add(*lines)
            return
        name = self.right.raised[0]
        with script.block("try:"):
            script.add(*lines)
        with script.block("except Exception as raised:"):
            script.add("error = raised")
            if not check.is_right_exception(name, ()):
                kinds = "[kind.__name__ for kind in type(error).__mro__]"
                script.add(f'require({name!r} in {kinds}, f"Expected {name}, got {{error!r}}.")')
        with script.block("else:"):
            script.add(f'require(False, "This should raise {name}.")')

    def _test_effects(self) -> None:
        script, values, rule = self.script, self.values, self.rule
        wanted = {name: values.given(self.place)[name] for name in rule.kept}
        if rule.changes and (rule.has_result or not self.right.raised):
            after = values.after(self.place, self.right)
            wanted |= {name: after[name] for name in rule.changes}
        for name, value in wanted.items():
            script.add(f"require_equal({self._own(name)}, {script.literal(value)})")
        if rule.prints:
            script.require_printed([expected_output(self.right)])
        if rule.writes:
            script.require_written(self.right.written or {})

    def _test_result(self) -> None:
        if self.rule.by_repr and self.right.tree is None:
            self.script.add(f"require_equal(repr(result), {self.right.repr!r})")
        elif self.rule.by_repr or self.rule.has_result:
            self.script.add(f"require_equal(result, {self._expected()})")

    def _expected(self) -> str:
        if self.rule.returns_input:
            return self.script.literal(list(self.values.given(self.place).values())[-1])
        value = self.values.result(self.place, self.right)
        return self.script.literal(list(value.values) if isinstance(value, Yielded) else value)

    def _test_conditions(self) -> None:
        script, recording, check = self.script, self.values.recording, self.judge.check
        due = list(self.judge.conditions_due(self.place))
        used = {"after", *check.sees} if getattr(check, "varies", False) else set()
        used.update(*(names_in(each.holds).intersection(check.seen_by_holds) for each, _ in due))
        is_late = any(subject != self.place for _, subject in due)
        if is_late or used - {"result", "expected", "printed", "error", "after"}:
            raise Unreplayable
        if "expected" in used:
            script.add(f"expected = {self._expected()}")
        if "printed" in used:
            script.add("printed = terminal.printed")
        if "after" in used:
            fields = ", ".join(f"{name}={name}" for name in self.rule.watched)
            script.add(f"after = types.SimpleNamespace({fields})")
        for condition, _ in due:
            if not names_in(condition.holds).isdisjoint(self.action.names):
                self._set_given()  # a condition sees the values as they were before the step
            holds = self._own(condition.holds.strip())
            script.require_condition(holds, recording.origins, recording.asserting)

    def _own(self, source: str) -> str:
        """The source with the variables of this step's object: `it2` for a second object's `it`."""
        instances = list(dict.fromkeys(step.instance for step in self.judge.trial.steps))
        number = instances.index(self.step.instance)
        actions = self.judge.check.actions
        variables = {"it", *(name for action in actions for name in action.names)}
        return renamed(source, {name: f"{name}{number + 1}" for name in variables if number})
