"""Records what the reference program does on each run, as far as students must do it too.

`runs.py` makes the runs of a `program` check, and hands them to `Recorder`. A *run* is the
arguments, input and files for one start of the program. Its `Ending` is what the program printed,
read, wrote and exited with. A `Recorded` is the part of that which is asked of students.

A *fixed* run is written out in the spec, and the other runs come from *drawn* (generated) inputs.
Variants of the reference show what depends on rounding, chance, the clock or a set's order.
"""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.accidents import refuse_accidents
from grader.record.pictures import refuse_unread
from grader.record.prompts import expected_outputs
from grader.record.rounding import must_doubtful_stay
from grader.record.variants import deciding_variants, nudged_variants, variant
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings, Run
from grader.runtime.checks.programs.running import Runner
from grader.runtime.checks.programs.verdict import mismatch, output_judge
from grader.runtime.compare.printed_floats import noise_level
from grader.runtime.compare.written import Written, texts
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session

# Fewer runs than this can't show which prompts depend on the input. Up to `_PROBED_RUNS` of them
# are then repeated with altered input. These *probes* are never graded.
_ENOUGH_RUNS = 10
_PROBED_RUNS = 3
_AGAINST_ACCIDENTS = (
    "Let it take a seed or the date from its input, and sort what it prints. Or leave that part "
    "out with `stderr` or `ignore_files`, or judge it with `holds` or a `player`."
)


class Recorder:
    """Runs the reference and its variants on a check's runs."""

    def __init__(self, check: ProgramKeys, runs: list[Run], reference: Session) -> None:
        self._check = check
        self._runner = Runner(check.program, check.timeout, check.seed, watch_figures=True)
        self._runs = runs
        self._reference = reference
        self._leftovers = self._find_leftovers()
        self._endings = [self._reference_ending(run) for run in runs]

    def recordings(
        self, inputs: list[str], cases: list[int | None], is_whole_check: bool
    ) -> Recordings:
        """What is asked of students on each run. `cases` says which input each was made from."""
        for ending in self._endings:
            refuse_unread(ending.figure, ("program",))
        own = self._recorded_runs(self._endings + self._probes(), self._reference, may_ask=True)
        recorded = [replace(one, case=case) for one, case in zip(own, cases, strict=True)]
        has_decimals = any(re.search(r"\d[.e]", text) for one in own for text in _texts(one))
        recordings = Recordings(inputs, recorded, self._noise(own) if has_decimals else 0)
        return self._with_rounding(recordings, is_whole_check)

    def refuse_accidents(self, recordings: Recordings) -> None:
        """Refuses a reference whose runs depend on chance, the clock or the order of a set."""
        has_numbers = any(re.search(r"\d", text) for one in recordings.runs for text in _texts(one))
        if self._check.match == "numbers" and not has_numbers:
            cause = "The reference shows no number on any run, so any output would pass."
            raise Mistake(cause, "Use `match: words`.", key=("match",))

        output = output_judge(recordings, self._check.matching)

        def differs(variant: Session) -> bool:
            endings = ((wanted, self._attempt(wanted.run, variant)) for wanted in recordings.runs)
            provided = variant.materials.provided
            return any(
                ending and mismatch(wanted, ending, recordings, provided, output)
                for wanted, ending in endings
            )

        refuse_accidents(self._reference, len(self._runs), differs, "program", _AGAINST_ACCIDENTS)

    def _find_leftovers(self) -> set[str]:
        """The files in the reference's folder that are only the output of an earlier run.

        A file counts if the program, started without that file, writes the file and doesn't crash.
        """
        settings = self._reference.materials.settings
        extra = {
            name
            for name in self._reference.submission.files
            if not name.endswith(".py") and name not in settings.submit + settings.optional
        }
        if not extra:
            return set()
        leftovers: set[str] = set()
        for run in self._runs:
            with contextlib.suppress(Failed):
                ending = self._runner.execute(run, self._reference, without=extra, watch_files=True)
                if not ending.crash:
                    leftovers |= extra.intersection(ending.written)
        return leftovers

    def _execute(self, run: Run, session: Session) -> Ending:
        return self._runner.execute(run, session, without=self._leftovers, watch_files=True)

    def _reference_ending(self, run: Run) -> Ending:
        ending = self._execute(run, self._reference)
        if ending.crash:
            raise Failed(self._runner.illustrated(ending.crash, run, ending.dialogue))
        return ending

    def _attempt(self, run: Run, variant: Session) -> Ending | None:
        """What a variant does on a run. None if it hangs or raises, which shows nothing."""
        try:
            ending = self._execute(run, variant)
        except Failed:
            return None
        return None if ending.crash else ending

    def _probes(self) -> list[Ending]:
        """Runs on altered inputs, where the check's own are too few to show how prompts vary."""
        if len(self._runs) >= _ENOUGH_RUNS:
            return []
        pairs = zip(self._runs, self._endings, strict=True)
        reading = [run for run, ending in pairs if ending.dialogue.turns]
        probes = []
        for run in reading[:_PROBED_RUNS]:
            for altered in _altered(run):
                with contextlib.suppress(Failed):
                    # Even if the altered input makes the program crash, the prompts so far are
                    # useful.
                    probes.append(self._execute(altered, self._reference))
        return probes

    def _recorded(self, run: Run, ending: Ending, output: ExpectedOutput) -> Recorded:
        dialogue = ending.dialogue
        has_complained = dialogue.messages.strip() or (ending.status and dialogue.stderr.strip())
        written = self._asked_files(ending)
        return Recorded(
            run,
            output,
            ending.status,
            case=None,
            complains=self._check.stderr != "ignore" and bool(has_complained),
            messages=dialogue.messages if self._check.stderr == "exact" else "",
            written=written,
            ignored=sorted(ending.written.keys() - written.keys()),
            figure=ending.figure,
        )

    def _asked_files(self, ending: Ending) -> Written:
        """The written files that students must write too.

        Leaves out `ignore_files`, and any file left empty by a run that exits with an error.
        """
        return {
            name: entry
            for name, entry in ending.written.items()
            if not any(fnmatchcase(name, pattern) for pattern in self._check.ignore_files)
            if not ending.status or entry.get("content") or entry["kind"] == "removed"
        }

    def _noise(self, recorded: list[Recorded]) -> float:
        """How far printed floats move when the reference's arithmetic is off in the last place."""
        pairs: list[tuple[str, str]] = []
        for nudged in nudged_variants(self._reference):
            others = self._recorded_runs(self._variant_endings(nudged), nudged)
            for one, other in zip(recorded, others, strict=True):
                pairs.append(("\n".join(_texts(one)), "\n".join(_texts(other))))
        return noise_level(pairs)

    def _with_rounding(self, recordings: Recordings, may_keep_all: bool) -> Recordings:
        """Leaves out each drawn input whose output depends on rounding, as at a tie like 2.5.

        A fixed run stays, and accepts the variants' outputs (`ties`) too. With `may_keep_all`, so
        does every run if too few inputs would be left, or none that needs rounding.
        """
        output = output_judge(recordings, self._check.matching)
        provided, runs = self._reference.materials.provided, list(recordings.runs)
        has_float_inputs = bool(re.search(r"\d\.\d", repr(self._runs)))
        rivals = deciding_variants(
            self._reference,
            has_float_inputs,
            lambda probe: all(self._attempt(run, probe) for run in self._runs),
        )
        for rival in rivals:
            endings = self._variant_endings(rival)
            for number, other in enumerate(self._recorded_runs(endings, rival)):
                if mismatch(runs[number], endings[number], recordings, provided, output):
                    runs[number] = replace(runs[number], ties=[*runs[number].ties, other])
        doubtful = {run.case for run in runs if run.ties}
        inputs, recordings = recordings.inputs, replace(recordings, runs=runs)
        kept = [n for n, case in enumerate(inputs) if n not in doubtful or type(case) is FixedInput]

        def unrounded_fails() -> set[int]:
            endings = self._variant_endings(variant(self._reference, ["unrounded"]))
            pairs = enumerate(zip(runs, endings, strict=True))
            return {n for n, pair in pairs if mismatch(*pair, recordings, provided, output)}

        tied = {number for number, run in enumerate(runs) if run.ties}
        left_out = len(inputs) - len(kept)
        if may_keep_all and must_doubtful_stay(tied, left_out, len(inputs), unrounded_fails):
            return recordings
        return recordings.with_cases(kept)

    def _variant_endings(self, variant: Session) -> list[Ending]:
        """A variant's ending of each run, or the reference's where the variant hangs or raises."""
        pairs = zip(self._runs, self._endings, strict=True)
        return [self._attempt(run, variant) or ending for run, ending in pairs]

    def _recorded_runs(
        self, endings: list[Ending], session: Session, may_ask: bool = False
    ) -> list[Recorded]:
        """A record for each run. Any further `endings` only help to tell prompts from output."""
        prompts = self._check.prompts if may_ask else bool(self._check.prompts)
        outputs = expected_outputs([ending.dialogue for ending in endings], session.files, prompts)
        return list(map(self._recorded, self._runs, endings, outputs))


def _texts(recorded: Recorded) -> list[str]:
    """All the text of a run that is judged."""
    return [recorded.output.text, recorded.messages, *texts(recorded.written).values()]


def _altered(run: Run) -> list[Run]:
    """The run with other numbers, with other words, and with its lines in another order."""

    def next_numbers(text: str) -> str:
        return re.sub(r"\d{1,9}", lambda number: str(int(number[0]) + 1), text)

    # The last line stays last when lines are reordered, since it often ends the program.
    *lines, last = run.stdin.splitlines(keepends=True) or [""]
    candidates = [
        replace(run, args=list(map(next_numbers, run.args))),
        replace(run, stdin=next_numbers(run.stdin)),
        replace(run, stdin=re.sub(r"[^\W\d_]{2,}", r"\g<0>x", run.stdin)),
        replace(run, stdin="".join([*lines[1:], *lines[:1], last])),
    ]
    return [candidate for candidate in candidates if candidate != run]
