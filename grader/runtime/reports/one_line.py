"""Summarises a failure in one line, such as `double(2) gave 5, not 4`.

The class report and the terminal summary of `grader batch` use this line as the title of a group of
students who made a similar mistake. `likeness_key` says which failures are similar, and the
stricter `mistake_key` says which failures staff can give points to as one group.
"""

from __future__ import annotations

import hashlib
import os
import re

from grader.model.results import Failure, Outcome, fingerprint

# The most characters that are shown of a message, of a call and of a value.
_LINE = 110
_CALL = 60
_VALUE = 36
_BEFORE = 10  # characters that are shown in front of a difference


def one_line(failure: Failure, check: str) -> str:
    """The failure in one line. If the failure has no call, the name of the `check` may be used."""
    call = _short_call(failing_line(failure))
    is_named = failure.exception and failure.exception in failure.headline
    if failure.kind == "raised" and call and is_named:
        message = failure.headline.partition(failure.exception)[2]
        return f"{call} raised {cut(failure.exception + message, _LINE)}"
    # These kinds are about a value (wrong, breaking a condition, or earning partial credit), so the
    # line must say whose value it is.
    subject = call or (check if failure.kind in ("wrong", "untrue", "partial") else "")
    if failure.kind == "wrong" and failure.got and failure.expected:
        return _wrong_value(subject, failure)
    difference = _changed_line(failure.detail) or cut(failure.headline, _LINE)
    if failure.condition:
        difference = f'not met: "{cut(failure.condition, _CALL)}"'
    if call and failure.got and len(failure.got) <= _VALUE:
        subject += f" gave {cut(failure.got, _VALUE)}"
    return ": ".join(filter(None, (subject, difference)))


def mistake_key(failure: Failure, outcome: Outcome, has_chance: bool) -> str:
    """The key of a mark on a mistake: the `likeness_key`, a dash, and a hash of the whole result.

    A marker sees one member of a group, so points must reach only those with that very result.
    """
    result = fingerprint(failure.result_key(), float(outcome.score) if failure.partial else None)
    return f"{likeness_key(failure, outcome.name, has_chance)}-{result}"


def likeness_key(failure: Failure, test: str, has_chance: bool) -> str:
    """A hash that is equal for failures of one test on the same call, with the same summary.

    It groups the class report, and hints are stored under it, so it must not depend on the order of
    the checks or of their inputs. With `has_chance`, the result varies and is ignored.
    """
    got = "" if has_chance else failure.got or one_line(failure, test)
    call = "" if failure.case is None else failure.call
    traits = [test, failure.headline, failure.condition, call, got]
    return hashlib.sha256(ascii(traits).encode()).hexdigest()[:16]


def failing_line(failure: Failure) -> str:
    """The last statement of a failure's transcript, or a program's command with its typed input."""
    lines = failure.call.split("\n")
    # In `failure.call`, `< ` starts a line of typed input, and `>>> ` starts a statement.
    typed = [line.removeprefix("< ") for line in lines[1:] if line.startswith("< ")]
    if typed:
        return f"{lines[0]} {', '.join(typed)}"
    prompted = [line.removeprefix(">>> ") for line in lines if line.startswith(">>> ")]
    return (prompted or lines)[-1]


def cut(text: str, room: int) -> str:
    """The text on one line of at most this length."""
    text = " ".join(text.splitlines())
    return text if len(text) <= room else f"{text[: room - 3]}..."


def _wrong_value(subject: str, failure: Failure) -> str:
    """For example, `double(2) gave 5, not 4`, or `sort(xs) left xs as [2, 1], not [1, 2]`."""
    is_long = max(len(failure.got), len(failure.expected)) > _VALUE
    if failure.names:  # the values are an argument's, after the call
        subject += f" left {failure.names[0]} as"
    else:
        subject += " gave"
    # Long values would be cut off, whereas the detail says where and how they differ.
    if is_long and failure.detail:
        return f"{subject} a wrong value. {cut(failure.detail, _LINE)}"
    return f"{subject} {_got_not_expected(failure.got, failure.expected)}"


def _changed_line(detail: str) -> str:
    """The first difference, if the detail is a diff of printed or written lines."""
    rows = detail.splitlines()
    expected = [repr(row[2:]) for row in rows if row.startswith("- ")]
    got = [repr(row[2:]) for row in rows if row.startswith("+ ")]
    if got and expected:
        return f"wrote {_got_not_expected(got[0], expected[0])}"
    if got or expected:
        return f"also wrote {cut(got[0], _CALL)}" if got else f"left out {cut(expected[0], _CALL)}"
    return ""


def _got_not_expected(got: str, expected: str) -> str:
    """ "GOT, not EXPECTED". Long texts are shown from just before their first difference."""
    start = len(os.path.commonprefix([got, expected])) - _BEFORE  # noqa: RUF071
    # Skipping the start saves room only if it is longer than the three dots that replace it.
    if start > 3 and max(len(got), len(expected)) > _VALUE:
        got, expected = f"...{got[start:]}", f"...{expected[start:]}"
    return f"{cut(got, _VALUE)}, not {cut(expected, _VALUE)}"


def _short_call(call: str) -> str:
    """The call, with its arguments left out if it is too long, as in `len(solve(...))`."""
    if len(call) <= _CALL:
        return call
    found = re.match(r"(?:[\w.]+\()+", call)
    return cut(f"{found[0]}...{')' * found[0].count('(')}" if found else call, _CALL)
