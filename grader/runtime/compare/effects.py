"""Comparing what a call printed or wrote, with leeway for the reference's rounding."""

from __future__ import annotations

from grader.model.results import Failure
from grader.runtime.compare.lines import output_mismatch
from grader.runtime.compare.matching import EXACT, Matching
from grader.runtime.compare.tolerance import Leeway
from grader.runtime.compare.written import Written, texts, written_mismatch


def printed_mismatch(
    expected: str, got: str, returned: object, leeway: Leeway, matching: Matching = EXACT
) -> Failure | None:
    """The first difference between what the reference's call printed and what a student's did."""
    others = leeway.alternatives.get(expected, [])
    return output_mismatch(
        expected, got, returned, noisy=leeway.text_noise, alternatives=others, matching=matching
    )


def files_mismatch(
    expected: Written, got: Written, leeway: Leeway, matching: Matching = EXACT
) -> Failure | None:
    """The first change to a file that the reference's call made and a student's didn't."""
    others = [
        {**expected, name: {**expected[name], "content": other}}
        for name, text in texts(expected).items()
        for other in leeway.alternatives.get(text, [])
    ]
    return written_mismatch(expected, got, leeway.text_noise, others, matching)
