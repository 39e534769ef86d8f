"""An autograder for Python coursework.

`load_assignment` and `grade` are for scripts, and `show` is for drivers. This file also runs in the
sandbox and in the kit, so the rest is imported only when it is asked for.
"""

from grader.worker.shown_calls import show

TYPE_CHECKING = False  # which type checkers take for true, and which needs no import
if TYPE_CHECKING:
    from grader.model.errors import Fault, Mistake
    from grader.model.results import Failure, Outcome, Result
    from grader.runtime.reports.gradescope import results_json
    from grader.runtime.reports.text import outcome_text
    from grader.runtime.suite import Suite
    from grader.staff.api import grade, load_assignment

__all__ = [
    "Failure",
    "Fault",
    "Mistake",
    "Outcome",
    "Result",
    "Suite",
    "grade",
    "load_assignment",
    "outcome_text",
    "results_json",
    "show",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    from grader.staff import api

    return getattr(api, name)
