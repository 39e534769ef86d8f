"""The summary that `grader batch` prints in the terminal after grading a class.

It has the mean and the median, any *doubts* (inputs on which most of the class disagrees with the
reference), the commonest mistakes, and the *banners* (lists of students who need staff's
attention). All of that comes from `Findings`, which report.html shows in full.
"""

from __future__ import annotations

from collections.abc import Iterator

from grader.model.results import points_text
from grader.model.wording import counted
from grader.runtime.reports.one_line import cut
from grader.staff.batch.report.doubts import ADVICE
from grader.staff.batch.report.examples import commonest
from grader.staff.batch.report.findings import MARKS_TO_CHECK, Findings

# The most lines that are printed of a banner, and the most characters in such a line.
_LISTED = 10
_LINE = 220


def terminal_lines(findings: Findings) -> Iterator[str]:
    """Yields the summary, line by line."""
    yield _opening(findings)
    figures = findings.figures()
    if figures:
        yield "Mean {mean} and median {median} of {most}; {full} with full marks.".format(
            most=points_text(findings.book.scheme.out_of), **figures
        )
    yield from findings.notices
    if findings.doubts:
        yield "\nThe handout or the reference may be at fault:"
        yield from (f"  {doubt.finding}" for doubt in findings.doubts)
        yield f"  {ADVICE}"
    if findings.examples:
        yield "\nCommonest mistakes:"
        width = len(f"{len(findings.examples[0].members):,}")
        for _, example in commonest(findings.examples):
            yield f"  {len(example.members):>{width},}  {example.line}"
    unfinished = findings.unfinished()
    if unfinished:
        yield f"\nNot attempted, in part or at all: {counted(len(unfinished), 'submission')}."
    for key, title, lines in findings.banners():
        yield f"\n{title} ({len(lines):,}):"
        # Marks that may be outdated are always listed in full.
        listed = lines if key == MARKS_TO_CHECK else lines[:_LISTED]
        for student, text in listed:
            parts = (student.label if student else "", text)
            yield f"  {cut(': '.join(filter(None, parts)), _LINE)}"
        if len(lines) > len(listed):
            yield f"  and {len(lines) - len(listed):,} more"


def _opening(findings: Findings) -> str:
    summaries, cohort = findings.collected.summaries.values(), findings.book.cohort
    graded, count = len(summaries), len(cohort.entries)
    text = "Graded " if graded == count else f"Graded {graded:,} of "
    text += counted(count, "submission")
    if cohort.platform:
        text += f" from {cohort.platform}"
    if any(each.sandbox == "wasm" for each in summaries):
        text += " in the wasm sandbox"
    if reused := sum(each.reused for each in summaries):
        text += f" ({reused:,} kept from an earlier run)"
    return f"{text}."
