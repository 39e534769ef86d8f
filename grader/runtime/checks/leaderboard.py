"""The `leaderboard` check, which fills a column of Gradescope's leaderboard and earns no points.

For `leaderboard: len(best_tour())`, the expression is evaluated on the student's code, and its
value becomes the student's *standing* in the column with the check's name.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.common.expressions import expression_names, parse
from grader.runtime.checks.common.standings import Direction, standings_for
from grader.runtime.checks.trials.running import Runner
from grader.runtime.session.session import Session


@stored("check:leaderboard")
@dataclass(frozen=True, kw_only=True)
class Leaderboard(Check):
    """A check that earns no points, and puts a value in the column of its name."""

    expression_keys: ClassVar[tuple[str, ...]] = ("leaderboard",)

    leaderboard: str
    """A Python expression for the number or short text that goes on Gradescope's leaderboard. The
    check's name is the column's heading."""
    order: Direction = "desc"
    """With `desc`, the highest value leads the leaderboard. With `asc`, the lowest value leads."""

    def validate(self) -> None:
        parse(self.leaderboard, "leaderboard")
        if self.points:
            raise Mistake("A leaderboard earns no points.", "Remove `points`.", key=("points",))

    def names(self, prepared: None) -> list[str]:
        return expression_names(self.leaderboard, {})

    def run(self, prepared: None, session: Session) -> list[Outcome]:
        session.report_to("visible")  # everyone sees the value
        # Evaluate the expression as a `call` check with one input, which has no values ("[]").
        call = Property(name=self.name, call=self.leaderboard, timeout=self.timeout)
        runner = Runner(call, call.unrecorded(["[]"]), session)
        (reply,) = runner.replies(call.trials(runner.recording))
        standings = standings_for(self.name, reply.tree, self.order)
        if standings:
            return [replace(outcome, standings=standings) for outcome in self.verdict([])]
        failure = Failure("The result is not a finite number or a text.")
        if reply.error:
            failure = session.explain.raised(reply.error)
        return self.verdict([replace(failure, call=self.leaderboard)])
