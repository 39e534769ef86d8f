"""Reaches the verdict on one case of a property."""

from __future__ import annotations

import contextlib
import importlib
import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from grader.model.errors import Fault
from grader.model.results import Failure
from grader.runtime.checks.calls.breaches import breach
from grader.runtime.checks.calls.cases import Cases
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.common.calling import CALL_REPLY
from grader.runtime.checks.common.expressions import call_text, compiled
from grader.runtime.checks.common.input_files import listing
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.effects import files_mismatch, printed_mismatch
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.compare.values import change, difference
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import Where, read_reply, require_shape
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE, Overran
from grader.wire.decode import Decoder, libraries_in
from grader.wire.encode import Encoder
from grader.wire.functions import without_functions
from grader.wire.yielded import Yielded, YieldedList
from grader.worker import chance

_PICTURE_LINES = 80
_AN_ITERATOR = '{"value":{"yielded"'


class Judge:
    """Judges the replies to one case."""

    def __init__(self, check: PropertyKeys, cases: Cases, session: Session, index: int) -> None:
        self.check = check
        self.cases = cases
        self.session = session
        self.index = index
        self.tolerance = Tolerance.of(check.tolerance)
        self.wanted_line = cases.replies[index] if index < len(cases.replies) else "{}"
        self.leeway = cases.leeway_for(self.wanted_line)
        self.split = cases.split

    def judge(self, reply: dict[str, Any], lost: Collection[str]) -> list[Failure]:
        """A failure with no `condition` loses the whole check. Those `lost` aren't judged again."""
        self.session.require_time()
        self._import_ahead()
        try:
            with self._limits():
                failures = list(self._failures(reply, lost))
        except TRAPPED:
            failures, reply = [UNCHECKABLE], {}
        explain = self.session.explain
        return [self._illustrated(explain.observed(failure, reply), reply) for failure in failures]

    def stopped(self, stop: Stopped) -> Failure:
        """The failure of a job that gave no reply to this case."""
        return self._illustrated(self.session.explain.stopped(stop, self.check.timeout), {})

    def result(self, reply: dict[str, Any], libraries: Collection[str] | None = None) -> Any:
        """The value of the check's call. `libraries` are as for a `Decoder`."""
        if self.split:
            return self.split.outcome(self._decode(reply.get("value"), ()), self._inputs())
        return self._decode(reply.get("value"), libraries)

    def call_text(self, named: Collection[str] = ()) -> str:
        """The case's call as a student could type it, with the `named` inputs assigned first."""
        key = ("call text", self.index, *named)
        if key not in self.cases.memo:
            self.cases.memo[key] = call_text(self.check.expression, self._inputs(), named)
        text: str = self.cases.memo[key]
        return text

    def changed(self, reply: dict[str, Any]) -> list[str]:
        """The watched names whose values the call changed."""
        before, after = self._plain_inputs(), self._after(reply)
        return [name for name in after if change(before[name], after[name])]

    def sameness(self, lines: list[bytes]) -> Failure | None:
        """Fails the replies to one input if they all give one answer."""
        expression = self.check.varies if isinstance(self.check.varies, str) else ""

        def answer(reply: dict[str, Any]) -> Any:
            if expression:
                return eval(compiled(expression), self._scope(reply))
            # Only what is judged: a constant answer could vary anything else.
            is_judged = not self.check.in_place or "result" in self.cases.sees
            left = [self._after(reply)[name] for name in self.check.worked_on]
            return [self.result(reply) if is_judged else None, left]

        first, *others = (read_reply(line, CALL_REPLY) for line in lines)
        if "error" in first:  # that it must raise here has been judged
            return None
        # Only staff's expression may fail on a student's value. Any other error is the grader's.
        excusable = (Exception, *TRAPPED) if expression else TRAPPED
        with contextlib.suppress(*excusable), chance.seeded(self._identity()), self._limits():
            if any(difference(answer(first), answer(other), Tolerance(0)) for other in others):
                return None
        summary = f"All {len(lines)} calls gave the same answer, but it should vary."
        return self._illustrated(Failure(summary), first)

    def _illustrated(self, failure: Failure, reply: dict[str, Any]) -> Failure:
        failure = self._placed(failure)
        for known in (reply, {}) if self.cases.picture else ():
            # A picture that can't be drawn of this result is drawn without it, or left out.
            with contextlib.suppress(Exception, Overran), self.session.judging(0):
                drawn = str(eval(compiled(self.cases.picture), self._scope(known)))
                rows = drawn.splitlines()[:_PICTURE_LINES]
                return replace(failure, picture="\n".join(row[:200] for row in rows))
        return failure

    def _placed(self, failure: Failure) -> Failure:
        """Adds the call that a failure happened in, and the files that it had."""
        call = failure.call or self.call_text(failure.names)
        case = self.index // self.check.repeat
        files = listing(self.cases.files[case]) if self.cases.files else ""
        return replace(failure, case=case, call=call, session=files)

    def _identity(self) -> str:
        case, turn = divmod(self.index, self.check.repeat)
        return f"{self.check.name} {turn} {self.cases.inputs[case]}"

    def _limits(self) -> contextlib.AbstractContextManager[None]:
        return self.session.judging(self.check.timeout, self.wanted_line)

    def _failures(self, reply: dict[str, Any], lost: Collection[str]) -> Iterator[Failure]:
        check, wanted = self.check, json.loads(self.wanted_line)
        if "unsendable" in reply:
            yield Failure(f"The result {strip_addresses(reply['unsendable'])}.")
        elif failure := self._exception(reply, wanted) or self._side_effects(reply, wanted):
            yield failure
        elif "error" in reply:
            return
        elif self.cases.draws == "result" and _is_figure(wanted) and not _is_figure(reply):
            yield Failure("The call should draw a figure, but it drew none.")
        elif not check.conditions:
            yield from filter(None, [self._comparison(reply, wanted)])
        elif failure := self._not_an_iterator(reply, wanted):
            yield failure
        else:
            for condition in check.conditions:
                if condition.name not in lost and (failure := self._breach(condition.holds, reply)):
                    yield replace(failure, got=self._got(reply), condition=condition.name)
                    if not condition.name:
                        return

    def _breach(self, holds: str, reply: dict[str, Any]) -> Failure | None:
        # Each condition gets its own copy of the values, in case another changed them.
        failure = breach(holds, self._scope(reply), self.cases.asserting, self._identity())
        wanted = json.loads(self.wanted_line)
        if failure and failure.kind == "untestable" and reply != wanted and "value" in wanted:
            of_reference = breach(
                holds, self._scope(wanted), self.cases.asserting, self._identity()
            )
            if of_reference and of_reference.kind == "untestable":
                detail = of_reference.detail
                raise Fault(
                    f"`{holds.strip()}` can't be tested here, of the reference too. {detail}"
                )
        return failure

    def _exception(self, reply: dict[str, Any], wanted: dict[str, Any]) -> Failure | None:
        name = self.check.raises
        must_raise = "error" in wanted and name in wanted["error"]["names"]
        if "error" not in reply:
            if not must_raise:
                return None
            return Failure(f"The call should raise {name}, but it returned.", got=self._got(reply))
        if not must_raise or name not in reply["error"]["names"]:
            failure = self.session.explain.raised(reply["error"])
            if must_raise:
                return replace(failure, detail=f"It should raise {name}. {failure.detail}".strip())
            if not self.check.conditions and "value" in wanted and not self.check.in_place:
                return replace(failure, expected=display(self._expected(wanted), 100))
            return failure
        return self._breach(self.check.error_holds, reply) if self.check.error_holds else None

    def _side_effects(self, reply: dict[str, Any], wanted: dict[str, Any]) -> Failure | None:
        effects, leeway = self.check.effects(self.cases), self.leeway
        matching = self.check.matching
        if self.check.kept:
            before, after = self._plain_inputs(), self._after(reply)
            for name in self.check.kept:
                if found := change(before[name], after[name]):
                    failure = mismatch(before[name], after[name], found)
                    summary = f"The call changed `{name}`. It must not."
                    return replace(failure, summary=summary, names=[name])
        failures = [self._changes(effects.changes, reply, wanted)]
        if effects.prints:
            ought, printed = wanted.get("printed", ""), reply.get("printed", "")
            failures.append(printed_mismatch(ought, printed, reply.get("value"), leeway, matching))
        if effects.writes:
            failures.append(
                files_mismatch(wanted["written"], reply.get("written", {}), leeway, matching)
            )
        return next(filter(None, failures), None)

    def _changes(
        self, names: list[str], reply: dict[str, Any], wanted: dict[str, Any]
    ) -> Failure | None:
        if not names:
            return None
        left, ought = self._after(reply), self._after(wanted)
        for name in names:
            if failure := self._mismatch(ought[name], left[name], f"After the call, `{name}`"):
                return replace(failure, names=[name])
        return None

    def _comparison(self, reply: dict[str, Any], wanted: dict[str, Any]) -> Failure | None:
        if self.check.in_place:
            return self._changes(self.check.in_place, reply, wanted)
        failure = self._mismatch(self._expected(wanted), self.result(reply), "The result")
        if failure and self.split:
            return replace(failure, detail=self.split.explained(self._decode(reply["value"])))
        return failure

    def _not_an_iterator(self, reply: dict[str, Any], wanted: dict[str, Any]) -> Failure | None:
        if self.leeway.iterators != "required" or not self.wanted_line.startswith(_AN_ITERATOR):
            return None
        got = self.result(reply)
        is_iterator = isinstance(got, Yielded)
        return None if is_iterator else self._mismatch(self.result(wanted), got, "The result")

    def _mismatch(self, expected: Any, got: Any, subject: str) -> Failure | None:
        found = difference(expected, got, self.tolerance, self.leeway)
        return mismatch(expected, got, found, subject) if found else None

    def _expected(self, wanted: dict[str, Any]) -> Any:
        if self.check.roundtrip:
            return list(self._plain_inputs().values())[-1]
        return self.result(wanted)

    def _got(self, reply: dict[str, Any]) -> str:
        if self.check.in_place:
            return ", ".join(f"{n} = {display(v, 200)}" for n, v in self._after(reply).items())
        return "" if "shown" in reply else display(self.result(reply), 200)

    def _decode(self, tree: Any, libraries: Collection[str] | None = None) -> Any:
        allows_iterator = self.leeway.iterators == "anywhere" or '{"yielded"' in self.wanted_line
        yielded = YieldedList if allows_iterator and not self.split else Yielded
        return self.session.staff.decode(tree, lambda load: Decoder(load, yielded, libraries))

    def _inputs(self) -> dict[str, Any]:
        values = self.session.staff.inputs(self.cases.inputs[self.index // self.check.repeat])
        return dict(zip(self.check.given, values, strict=True))

    def _plain_inputs(self) -> dict[str, Any]:
        """The inputs as they would come back from the sandbox: a Counter as a dict, say."""
        tree = Encoder(self.session.materials.provided_modules).encode(
            without_functions(list(self._inputs().values()))
        )
        return dict(zip(self.check.given, self._decode(tree), strict=True))

    def _after(
        self, reply: dict[str, Any], libraries: Collection[str] | None = None
    ) -> dict[str, Any]:
        names = self.check.watched(self.cases)
        values = self._decode(reply.get("after", []), libraries)
        require_shape(values, (object,) * len(names))
        return dict(zip(names, values, strict=True))

    def _libraries(self) -> Collection[str]:
        """Those that the reference's reply has values of, and so staff's expressions expect."""
        key = ("libraries", self.wanted_line)
        if key not in self.cases.memo:
            wanted = json.loads(self.wanted_line)
            trees = [wanted.get("value"), wanted.get("after")]
            self.cases.memo[key] = libraries_in(trees, self.session.staff.provided_module)
        libraries: Collection[str] = self.cases.memo[key]
        return libraries

    def _import_ahead(self) -> None:
        """So that a slow import isn't charged to the student's value."""
        self._staff_scope()
        check, memo = self.check, self.cases.memo
        for library in self._libraries() if check.conditions else ():
            importlib.import_module(library)
        if (check.conditions or check.kept or check.roundtrip) and "imported" not in memo:
            self._inputs()  # which may be tables
            memo["imported"] = True

    def _staff_scope(self) -> dict[str, Any]:
        try:
            return self.session.staff.scope(self.cases.origins)
        except Exception as error:
            raise Fault(f"The assignment's own code can't be imported: {error!r}") from error

    def _scope(self, reply: dict[str, Any]) -> dict[str, Any]:
        scope = self._staff_scope()
        wants_expected = "expected" in self.cases.sees or "expected" in self.cases.picture
        libraries = self._libraries()
        scope["result"] = self.result(reply, libraries)
        scope["expected"] = None
        if wants_expected:
            scope["expected"] = self.result(json.loads(self.wanted_line), libraries)
        if self.cases.draws:
            is_result = self.cases.draws == "result"
            scope["figure"] = scope["result"] if is_result else self._decode(reply.get("figure"))
        scope["printed"] = reply.get("printed", "")
        scope["after"] = None
        if "after" in reply:
            scope["after"] = SimpleNamespace(**self._after(reply, libraries))
        if error := reply.get("error"):
            carried = self._decode(error["carried"], libraries)
            require_shape(carried, Where(dict, lambda fields: all(type(n) is str for n in fields)))
            scope["error"] = _Raised(error["text"], carried)
        return scope | self._inputs()


def _is_figure(reply: dict[str, Any]) -> bool:
    return type(reply.get("value")) is dict and "figure" in reply["value"]


class _Raised:
    """An exception as `error_holds` sees it: its `args`, its attributes and its text."""

    def __init__(self, text: str, carried: dict[str, Any]) -> None:
        vars(self).update(carried)
        self._text = text

    def __str__(self) -> str:
        return self._text
