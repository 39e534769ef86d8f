"""A built assignment: all that grading needs, as plain data that can be stored."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from grader.model import records
from grader.model.errors import Mistake
from grader.model.materials import Materials
from grader.model.records import stored
from grader.runtime.checks import KINDS, kind_of_check
from grader.runtime.checks.base import Check

FORMAT = 4


@stored("suite")
@dataclass(frozen=True, kw_only=True)
class Suite(Materials):
    """An assignment's materials, its checks, and what building found for each."""

    checks: list[Check]
    prepared: dict[str, Any] = field(default_factory=dict)  # by the check's name

    def pinned_packages(self) -> dict[str, str]:
        """The packages that the checks need in just the version that they were built with."""
        pinned: dict[str, str] = {}
        for check in self.checks:
            pinned |= check.pinned_packages(self.prepared[check.name])
        return pinned

    def dumps(self) -> str:
        """The stored form: a line with the format, and a line with the records."""
        return f"{json.dumps({'format': FORMAT})}\n{records.dumps(self)}\n"

    @staticmethod
    def loads(data: bytes) -> Suite:
        """Reads the stored form. `staff/build/older_suites.py` reads earlier formats."""
        header, _, body = data.partition(b"\n")
        found = json.loads(header)["format"]
        if found != FORMAT:
            cause = f"This suite has format {found}, and this grader reads up to {FORMAT}."
            raise Mistake(cause, "Upgrade grader.")
        suite: Suite = records_with_checks(body)
        return suite


def records_with_checks(body: bytes) -> Any:
    """Reads stored records, after importing just those kinds of check that are among them."""
    for key in set(re.findall(rb'"/":"check:(\w+)"', body)):
        if key.decode() in KINDS:
            kind_of_check(key.decode())
    return records.loads(body)
