"""Runs one expression on stored inputs in the sandbox, and hands back each reply as it comes."""

from __future__ import annotations

import contextlib
import json
import marshal
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from grader.model.records import Files
from grader.runtime.checks.common.comparisons import guarded_files, guarded_text
from grader.runtime.sandbox.job import Job
from grader.runtime.session.replies import ERROR, OBSERVED, WRITTEN, OneOf
from grader.runtime.session.session import Session

_MARSHAL_VERSION = 4  # which every Python reads, since the sandbox may have another
_NEEDS_DECODING = re.compile(r'\{"(?!(?:tuple|dict|bytes|int|float)":)')
_LEAVING_TRACES = ("watch_files", "files", "draws", "survey")
_ASIDES = {
    "after?": object,
    "written?": WRITTEN,
    "plain?": object,
    "figure?": object,
    "image?": str,
    "steps?": [(str, int, str, str)],
    **OBSERVED,
}
CALL_REPLY = OneOf(
    {"value": object, **_ASIDES},
    {"error": {**ERROR, "carried": object}, **_ASIDES},
    {"unsendable": str, **_ASIDES},
)


class Calls(NamedTuple):
    """A request for `grader.worker.run.calls.cases`, made once for any number of submissions."""

    names: list[str]
    seeds: list[int]
    arguments: dict[str, Any]

    @staticmethod
    def of(
        call: str,
        given: Collection[str],
        cases: list[str],
        names: list[str],
        seeds: list[int],
        session: Session,
        **options: Any,
    ) -> Calls:
        """The request for a call on these cases. `options` replace the worker's defaults."""
        function = guarded_text(f"lambda {', '.join(given)}: (\n{call}\n)", "call")
        plain = not any(map(_NEEDS_DECODING.search, cases))
        rows = [session.staff.inputs(case) if plain else json.loads(case) for case in cases]
        arguments = {
            "code": function,
            "inputs": marshal.dumps(rows, _MARSHAL_VERSION),
            "plain": plain,
            "watched": [],
            "want_result": True,
            "printed_limit": 2000,
            "may_raise": False,
            "watch_files": False,
            "guarded": [],
            "fields": {},
            "survey": False,
            "traced": [],
            "files": [],
            "draws": "",
            "wants_image": False,
        }
        return Calls(names, seeds, {**arguments, **options})

    def with_options(self, **options: Any) -> Calls:
        """The same request, with these arguments of the worker's changed."""
        return Calls(self.names, self.seeds, {**self.arguments, **options})

    def started(
        self,
        session: Session,
        seconds: float,
        extra: Files | None = None,
        borrowed: dict[str, str] | None = None,
        *,
        may_share: bool = False,
    ) -> contextlib.AbstractContextManager[Job]:
        """The job's next lines are its replies, one for each case. See `Session.call`."""
        leaves_traces = any(self.arguments[key] for key in _LEAVING_TRACES)
        files = guarded_files(session, self.names)
        return session.call(
            "run.calls.cases",
            {**self.arguments, "seeds": self.seeds},
            seconds,
            names=self.names,
            files={**files, **extra} if extra else files,
            borrowed=borrowed,
            in_bulk=True,
            may_share=may_share and self.arguments["plain"] and not leaves_traces,
        )
