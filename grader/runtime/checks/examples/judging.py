"""Reaches the verdict on one line of a transcript."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from grader.model.results import Failure
from grader.runtime.checks.common.comparisons import (
    Split,
)
from grader.runtime.checks.examples.transcript import Example
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.effects import printed_mismatch
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.runtime.compare.values import difference
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.session import Session
from grader.wire.decode import Decoder
from grader.wire.yielded import Yielded


@dataclass(frozen=True)
class Judge:
    """Judges replies within one check's CPU limit and tolerance."""

    timeout: float
    tolerance: float | Tolerance | None

    def judge(self, example: Example, reply: dict[str, Any], session: Session) -> Failure | None:
        """The failure that a reply is, if it is one."""
        if "error" in reply:
            if example.raises and example.raises in reply["error"]["names"]:
                return None
            failure: Failure | None = session.explain.raised(reply["error"])
            if failure and example.raises:
                failure = replace(failure, detail=f"It should raise {example.raises}.")
        elif example.raises:
            summary = f"This should raise {example.raises}, but it returned."
            failure = Failure(summary, got=strip_addresses(reply.get("repr", "None"), 200))
        elif example.prints and (
            failure := printed_mismatch(
                example.prints, reply.get("printed", ""), reply.get("repr"), example.leeway
            )
        ):
            return failure
        elif example.text:
            failure = _repr_mismatch(example.text, reply.get("repr", "None"), example.leeway)
            if failure and example.value != "null" and "value" in reply:
                by_value = self._value_mismatch(example, reply["value"], session)
                failure = by_value and failure
        elif "unsendable" in reply:
            failure = Failure(f"The result {strip_addresses(reply['unsendable'])}.")
        else:
            failure = self._value_mismatch(example, reply["value"], session)
        return failure and session.explain.observed(failure, reply)

    def _value_mismatch(self, example: Example, tree: Any, session: Session) -> Failure | None:
        wanted = json.loads(example.value)
        if example.split:
            return self._split_mismatch(wanted, example.split, tree, session)
        session.require_time()
        with session.judging(self.timeout, example.value):
            expected, got = session.staff.decode(wanted), session.staff.decode(tree)
            found = difference(expected, got, Tolerance.of(self.tolerance), example.leeway)
            return mismatch(expected, got, found) if found else None

    def _split_mismatch(
        self, expected: bool, comparison: Split, tree: Any, session: Session
    ) -> Failure | None:
        with session.judging(self.timeout):
            asked = session.staff.decode(tree, lambda load: Decoder(load, Yielded, ()))
            if comparison.outcome(asked, {}) is expected:
                return None
            return Failure(f"This should be {expected}.", detail=comparison.explained(asked))


def _repr_mismatch(expected: str, got: str, leeway: Leeway) -> Failure | None:
    failure = printed_mismatch(expected, got, None, leeway)
    if not failure:
        return None
    if "\n" in expected:
        return replace(failure, summary="The result's repr is not what was expected.")
    shown = strip_addresses(got, 200) if "\n" not in got else display(got, 200)
    return Failure("The result is not what was expected.", expected=expected, got=shown)
