"""Starts the script of a `program` check in the sandbox, once. Building and grading both use this.

A `Run` has the arguments, standard input and files. The `Ending` is what the program then printed,
wrote and exited with. `turn` numbers the repeats of a run, each of which gets its own random seed.
With `watch_files`, the ending includes the files that the program changed.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass

from grader.model.materials import python_file
from grader.model.results import Failure
from grader.runtime.checks.common.input_files import as_bytes, listing
from grader.runtime.checks.programs.records import Run
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.terminal import with_terminal
from grader.runtime.dialogue.turns import Dialogue
from grader.runtime.sandbox.job import Job, parse_reply
from grader.runtime.session.session import Session


@dataclass(frozen=True)
class Runner:
    """Runs one file as a script, be it the reference's or a student's."""

    program: str
    seconds: float
    seed: Callable[[str, int], int]  # gives the seed of `random`, from a run's text and repeat
    watch_figures: bool = False  # whether an ending includes what the program drew

    def execute(
        self,
        run: Run,
        session: Session,
        turn: int = 0,
        *,
        without: Collection[str],
        watch_files: bool,
    ) -> Ending:
        """Runs the session's program on the run's input. Raises `Failed` if a limit stops it."""
        with self.started(run, session, turn, without=without, watch_files=watch_files) as job:
            return Ending.parse(parse_reply(job.line()), run.stdin, session)

    def started(
        self,
        run: Run,
        session: Session,
        turn: int,
        *,
        without: Collection[str],
        watch_files: bool,
        live: bool = False,
    ) -> AbstractContextManager[Job]:
        """Starts the session's program, `without` some of the files that were handed in.

        A `live` program asks the grader for each line of input, so that staff's code can respond.
        """
        files = session.files
        if any(name in session.submission.files for name in without):
            files = {name: data for name, data in files.items() if name not in without}
            files |= session.materials.provided
        if run.files:
            # The run's files replace files of the same name. None means that the file is absent.
            files = {name: data for name, data in files.items() if name not in run.files}
            files |= {name: as_bytes(data) for name, data in run.files.items() if data is not None}
        request = {
            "file": python_file(self.program),
            "args": run.args,
            "stdin": None if live else run.stdin,
            "seed": self.seed_of(run, turn),
            "watch_files": watch_files,
            "watch_figures": self.watch_figures,
        }
        return session.lease("run.script.run", request, self.seconds, files=files)

    def seed_of(self, run: Run, turn: int) -> int:
        """The seed of one repeat of a run."""
        given = (run.args, run.stdin, run.files) if run.files else (run.args, run.stdin)
        return self.seed(repr(given), turn)

    def illustrated(
        self, failure: Failure, run: Run, dialogue: Dialogue, *, live: bool = False
    ) -> Failure:
        """The failure with the run's command, its input files, and what a terminal would show."""
        command = shlex.join(["python", self.program, *run.args])[:1000]
        if self.program.endswith(".ipynb"):
            command = f"Run All Cells of {self.program}"
        heading = f"{listing(run.files)}\n$ {command}"
        return with_terminal(failure, command, heading, None if live else run.stdin, dialogue)
