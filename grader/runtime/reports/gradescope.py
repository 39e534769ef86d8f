"""A result as Gradescope's `results.json`."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from grader.model.results import Outcome, Result, total
from grader.model.wording import counted
from grader.runtime.reports.text import FAULT, escape_controls, outcome_text, staff_marks_text

_MAX_ALL_OUTPUT = 1_000_000


def results_json(result: Result) -> bytes:
    """The content of `results.json`."""
    return json.dumps(results(result), allow_nan=False).encode() + b"\n"


def results(result: Result) -> dict[str, Any]:
    """The result as the object that Gradescope reads."""
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    if result.fault:
        # The cause may quote a hidden check, so it goes where only staff look.
        cause = {"name": "Fault", "status": "failed", "visibility": "hidden"}
        return {
            "score": 0,  # Gradescope shows nothing without one
            "output": FAULT,
            **formats,
            "extra_data": {"fault": True},
            "tests": [
                {
                    **cause,
                    "score": 0,
                    "max_score": 0,
                    "output": escape_controls(result.fault[:5000]),
                }
            ],
        }
    failed = [outcome for outcome in result.outcomes if not outcome.passed]
    room = _MAX_ALL_OUTPUT // max(1, len(failed))
    report = {
        "score": result.score,
        "output": _overview(result),
        **formats,
        "extra_data": {"sandbox": result.sandbox},
        "tests": [_test(outcome, room) for outcome in result.outcomes],
    }
    standings = [asdict(each) for outcome in result.outcomes for each in outcome.standings]
    return {**report, "leaderboard": standings} if standings else report


def _overview(result: Result) -> str:
    later = [outcome for outcome in result.outcomes if outcome.visibility != "visible"]
    lines = [*result.notes, staff_marks_text(result)]
    if later:
        worth = counted(total(outcome.max_score for outcome in later), "point")
        lines.append(f"More checks, worth {worth}, count too. They aren't shown at first.")
    return escape_controls("\n".join(filter(None, lines))[:10_000])


def _test(outcome: Outcome, room: int) -> dict[str, Any]:
    test = {
        "name": escape_controls(outcome.name),
        "score": outcome.score,
        "max_score": outcome.max_score,
        "status": "passed" if outcome.passed else "failed",
        "visibility": outcome.visibility,
        "output": outcome_text(outcome)[:room],
    }
    images = [(f"data:image/png;base64,{outcome.image}", "The figure")] if outcome.image else []
    for failure in outcome.failures:
        images += zip(failure.images, ("The expected picture", "Your picture"), strict=False)
    if images:
        import html

        picture = "".join(f'<img src="{url}" alt="{words}">' for url, words in images)
        words = f"<pre>{html.escape(str(test['output']))}</pre>" if test["output"] else ""
        test |= {"output": words + picture, "output_format": "html"}
    if outcome.number:
        test["number"] = outcome.number
    if outcome.part:
        test["tags"] = [outcome.part]
    return test
