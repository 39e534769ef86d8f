"""A result for the services that check each push: JUnit XML, Markdown and Classroom 50's JSON."""

from __future__ import annotations

import json
import math
import os
import re
import time
from collections import Counter

from grader.model.errors import Mistake
from grader.model.results import Outcome, Result, total
from grader.runtime.reports.text import escape_controls, out_of, outcome_text

# The fields of Classroom 50's result that say whose it is, and the variable that holds each.
_IDENTITY = {
    "classroom": "CLASSROOM",
    "assignment": "ASSIGNMENT",
    "submission": "SUBMISSION_TAG",
    "commit": "COMMIT_URL",
    "release": "RELEASE_URL",
}


def junit_xml(result: Result, skipped: list[str]) -> bytes:
    """JUnit XML with a test case for each outcome, and for each check that was not run."""
    from xml.etree import ElementTree  # so that the checker starts sooner

    title = escape_controls(result.title)
    counts = {
        "tests": str(len(result.outcomes) + len(skipped)),
        "failures": str(sum(not outcome.passed for outcome in result.outcomes)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=title, skipped=str(len(skipped)))
    seen: Counter[str] = Counter()

    def add_case(name: str) -> ElementTree.Element:
        seen[name] += 1
        if seen[name] > 1:  # GitLab drops a test whose name it has met before
            return add_case(f"{name} ({seen[name]})")
        return ElementTree.SubElement(suite, "testcase", name=name, classname=title)

    for outcome in result.outcomes:
        case = add_case(escape_controls(outcome.name))
        if not outcome.passed:
            message = escape_controls(outcome.failures[0].summary)
            ElementTree.SubElement(case, "failure", message=message).text = outcome_text(outcome)
    for name in skipped:
        case = add_case(escape_controls(name))
        ElementTree.SubElement(case, "skipped", message="A package that it needs isn't installed.")
    ElementTree.SubElement(suite, "system-out").text = escape_controls("\n".join(result.notes))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def markdown(result: Result, report: str) -> bytes:
    """The score as a heading, and the printed report in a code block that no text can close."""
    report = re.sub("\x1b\\[\\d+m", "", report)  # the terminal's colours
    fence = "`" * max(map(len, ["``", *re.findall("`+", report)])) + "`"
    heading = f"## Score on these checks: {out_of(result.score, result.max_score)}"
    return f"{heading}\n\n{fence}text\n{report}\n{fence}\n".encode()


def classroom50_json(result: Result) -> bytes:
    """Classroom 50's `result.json`, which takes only whole numbers from 0 to the maximum.

    If any maximum has a fraction, all points are given in hundredths. Part scores are rounded down.
    """
    try:
        identity = {field: os.environ[name] for field, name in _IDENTITY.items()}
        owner = os.environ.get("OWNER") or os.environ["USERNAME"]
    except KeyError as name:
        cause = f"The variable {name} is not set."
        raise Mistake(cause, "Only Classroom 50 itself can use --classroom50.") from None
    scale = 100 if any(outcome.max_score % 1 for outcome in result.outcomes) else 1

    def most(outcome: Outcome) -> int:
        return round(outcome.max_score * scale)

    def earned(outcome: Outcome) -> int:
        is_full = outcome.score == outcome.max_score
        return most(outcome) if is_full else math.floor(total([outcome.score * scale]))

    maximum = sum(map(most, result.outcomes))
    report = {
        "schema": "classroom50/result/v1",
        **identity,
        "review": os.environ.get("REVIEW_URL") or identity["commit"],
        "owner": owner,
        # The service's runner stamps these two again, with its own values.
        "assignment_type": os.environ.get("ASSIGNMENT_TYPE") or "individual",
        "datetime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "score": max(0, min(sum(map(earned, result.outcomes)), maximum)),
        "max-score": maximum,
        "tests": [
            {
                "test-name": escape_controls(outcome.name),
                "passed": outcome.passed,
                "score": max(0, min(earned(outcome), most(outcome))),
                "max-score": most(outcome),
            }
            for outcome in result.outcomes
        ],
    }
    return json.dumps(report, indent=2).encode() + b"\n"
