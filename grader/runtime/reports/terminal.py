"""A result in a terminal, a pipe or a console that isn't UTF-8."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from grader.model.results import Outcome, Result
from grader.runtime.reports.text import (
    FAULT,
    escape_controls,
    out_of,
    outcome_text,
    staff_marks_text,
)

_STYLES = {"green": 32, "red": 31, "yellow": 33, "bold": 1}


def styled(text: str, style: str) -> str:
    """The text in a colour or in bold, if standard output can show that."""
    # The older Windows console shows escape codes as text; Windows Terminal sets WT_SESSION.
    capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    if capable and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"
    return text


def headline(outcome: Outcome) -> str:
    """One line with an outcome's verdict, points and name."""
    word, style = ("PASS", "green") if outcome.passed else ("FAIL", "red")
    if outcome.failures and outcome.score > 0:
        word, style = "PART", "yellow"
    points = out_of(outcome.score, outcome.max_score)
    return f"{styled(word, style)} {points:>7}  {escape_controls(outcome.name)}"


def indented(text: str) -> str:
    """The text, set in below a headline."""
    import textwrap

    return textwrap.indent(text, "    ")


def outcome_lines(outcomes: list[Outcome], *, details: bool = True) -> Iterator[str]:
    """Each outcome's headline under its part. `details` explains each distinct failure once."""
    part = ""
    explained: dict[str, str] = {}
    for outcome in outcomes:
        if outcome.part and outcome.part != part:
            yield styled(escape_controls(outcome.part), "bold")
        part = outcome.part
        yield headline(outcome)
        if details and outcome.failures:
            cause = repr(outcome.failures)
            first = explained.setdefault(cause, outcome.name)
            if first == outcome.name:
                yield indented(outcome_text(outcome)) + "\n"
            else:
                yield indented(f'As in "{escape_controls(first)}".')


def report(result: Result) -> str:
    """The whole result: title, notes, outcomes and score."""
    lines = [styled(escape_controls(result.title), "bold")]
    if result.fault:
        return "\n".join([*lines, FAULT, escape_controls(result.fault)])
    lines += [*map(escape_controls, result.notes), "", *outcome_lines(result.outcomes), ""]
    lines += [styled(f"Score: {out_of(result.score, result.max_score)}", "bold")]
    if result.sandbox == "wasm":  # the one whose Python isn't that of Gradescope or the kit
        lines.append("Graded in the wasm sandbox.")
    return "\n".join([*lines, staff_marks_text(result)]).rstrip().replace("\n\n\n", "\n\n")
