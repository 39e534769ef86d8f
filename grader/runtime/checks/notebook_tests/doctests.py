"""The `doctest` check: runs `>>>` lines against a notebook's variables, and compares the output.

The sandbox gets only the lines to run. The grader compares the text that comes back with the
expected text, by the rules of Python's doctest, including flags such as `+ELLIPSIS`.
"""

from __future__ import annotations

import doctest
import re
from dataclasses import dataclass
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failure, Outcome
from grader.runtime.checks.notebook_tests.base import REPLY, NotebookTest, Subject, raised_failure
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session
from grader.wire.protocol import Entry

# NumPy 2 shows `np.True_` and `np.float64(0.5)` where NumPy 1 shows `True` and `0.5`.
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:float\d+|u?int\d+|str_)\(([^()]*)\))")


@stored("check:doctest")
@dataclass(frozen=True, kw_only=True)
class Doctest(NotebookTest):
    """A check that runs a transcript on a copy of a notebook's names, and compares the text."""

    transcript_keys: ClassVar[tuple[str, ...]] = ("doctest",)
    nonempty_keys: ClassVar[tuple[str, ...]] = ("doctest",)
    worker_function: ClassVar[Entry] = "notebook.notebook_tests.doctests"

    doctest: str | list[str]
    """A doctest that runs on the notebook's variables, or a list of doctests that must all pass.
    The output is compared as text."""

    def validate(self) -> None:
        super().validate()
        try:
            counts = [len(_examples(test)) for test in (*self.setup, *self.tests)]
        except ValueError as error:
            cause = f"The transcript can't be read: {error}"
            raise Mistake(cause, "Mend it.", key=("doctest",)) from None
        if not all(counts):
            raise Mistake("No line starts with `>>> `.", "Add an example.", key=("doctest",))

    def sent(self, test: str) -> list[str]:
        return [example.source for example in _examples(test)]

    def run(self, prepared: Subject, session: Session) -> list[Outcome]:
        with self.started(prepared, session) as job:
            for example in (each for test in self.tests for each in _examples(test)):
                failure = _failure(example, read_reply(job.line(), REPLY), session)
                if failure:
                    return self.verdict([failure])
        return self.verdict([])


def _examples(transcript: str) -> list[doctest.Example]:
    examples = doctest.DocTestParser().get_examples(transcript, "the transcript")
    return [example for example in examples if not example.options.get(doctest.SKIP)]


def _failure(example: doctest.Example, reply: dict[str, Any], session: Session) -> Failure | None:
    flags = sum(flag for flag, is_on in example.options.items() if is_on)
    if "error" not in reply:
        wanted, got = example.want, reply.get("printed", "")
    elif example.exc_msg is None:
        return raised_failure(reply, example.source, session)
    elif flags & doctest.IGNORE_EXCEPTION_DETAIL:
        wanted, got = _exception_name(example.exc_msg), _exception_name(reply["last_words"])
    else:
        wanted, got = example.exc_msg, reply["last_words"]
    if doctest.OutputChecker().check_output(_plain(wanted), _plain(got), flags):
        return None
    return Failure(
        "The output is not what the test expects.",
        call=example.source.strip(),
        expected=wanted.rstrip("\n") or "(nothing)",
        got=strip_addresses(got, 2000).rstrip("\n") or "(nothing)",
    )


def _plain(output: str) -> str:
    """The output with a final line break, and with NumPy's scalars as NumPy 1 shows them."""
    output = _NUMPY_SCALAR.sub(lambda found: found[1] or found[2], output)
    return output.removesuffix("\n") + "\n" if output else ""


def _exception_name(last_words: str) -> str:
    """The class's name in a traceback's last line: `Empty` in `queue.Empty: no items`."""
    return last_words.partition(":")[0].strip().rpartition(".")[2]
