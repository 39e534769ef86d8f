"""Records what the reference program does on each run, less its accidents."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.accidents import refuse_accidents
from grader.record.prompts import expected_outputs
from grader.record.variants import deciding_variants, nudged_variants
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recorded, Recordings, Run
from grader.runtime.checks.programs.running import Runner
from grader.runtime.checks.programs.verdict import mismatch, output_judge
from grader.runtime.compare.printed_floats import noise_level
from grader.runtime.compare.written import Written, texts
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.output import ExpectedOutput
from grader.runtime.session.session import Session

_ENOUGH_RUNS = 10  # to show which prompts depend on the input
_PROBED_RUNS = 3
_AGAINST_ACCIDENTS = (
    "Let it take a seed or the date from its input, and sort what it prints. Or leave that part "
    "out with `stderr` or `ignore_files`, or judge it with `holds` or a `player`."
)


class Recorder:
    """Runs the reference, and the variants of it that show its accidents."""

    def __init__(self, check: ProgramKeys, runs: list[Run], reference: Session) -> None:
        self._check = check
        self._runner = Runner(check.program, check.timeout, check.seed)
        self._runs = runs
        self._reference = reference
        self._leftovers = self._find_leftovers()
        self._endings = [self._reference_ending(run) for run in runs]
        self._dialogues = [ending.dialogue for ending in (*self._endings, *self._probes())]

    def recordings(self, inputs: list[str], cases: list[int | None]) -> Recordings:
        """What is asked of students on each run. `cases` says which input each was made from."""
        outputs = expected_outputs(self._dialogues, self._reference.files, self._check.prompts)
        recorded = [
            replace(self._recorded(run, ending, output), case=case)
            for run, ending, output, case in zip(
                self._runs, self._endings, outputs, cases, strict=False
            )
        ]
        noise = 0.0
        if any(re.search(r"\d[.e]", text) for one in recorded for text in _texts(one)):
            noise = self._noise(recorded)
            for variant in deciding_variants(self._reference, True):
                recorded = list(map(_with_tie, recorded, self._recorded_variant(variant)))
        return Recordings(inputs, recorded, noise)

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

        try:
            refuse_accidents(self._reference, len(self._runs), differs)
        except Mistake as mistake:
            raise Mistake(mistake.cause, _AGAINST_ACCIDENTS, key=("program",)) from None

    def _find_leftovers(self) -> set[str]:
        """The files in the reference's folder that are only the output of an earlier run."""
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
                    # Up to a crash for want of input, its prompts are as good as any.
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
        )

    def _asked_files(self, ending: Ending) -> Written:
        """The files of a run, less those ignored and those it only opened before giving up."""
        return {
            name: entry
            for name, entry in ending.written.items()
            if not any(fnmatchcase(name, pattern) for pattern in self._check.ignore_files)
            if not ending.status or entry.get("content") or entry["kind"] == "removed"
        }

    def _noise(self, recorded: list[Recorded]) -> float:
        pairs: list[tuple[str, str]] = []
        for variant in nudged_variants(self._reference):
            for one, other in zip(recorded, self._recorded_variant(variant), strict=True):
                pairs.append(("\n".join(_texts(one)), "\n".join(_texts(other))))
        return noise_level(pairs)

    def _recorded_variant(self, variant: Session) -> list[Recorded]:
        """A variant's runs. Where it fails or reads more or less often, the reference's run."""
        endings = []
        for run, original in zip(self._runs, self._endings, strict=True):
            ending, models = self._attempt(run, variant), original.dialogue.turns
            if not ending or len(ending.dialogue.turns) != len(models):
                ending = original
            # The variant's source is rewritten, so its reads are on other lines.
            pairs = zip(ending.dialogue.turns, models, strict=True)
            turns = [replace(turn, places=model.places) for turn, model in pairs]
            endings.append(replace(ending, dialogue=replace(ending.dialogue, turns=turns)))
        dialogues = [ending.dialogue for ending in endings] + self._dialogues
        outputs = expected_outputs(dialogues, self._reference.files, bool(self._check.prompts))
        return list(map(self._recorded, self._runs, endings, outputs))


def _with_tie(recorded: Recorded, other: Recorded) -> Recorded:
    if _texts(other) == _texts(recorded):
        return recorded
    return replace(recorded, ties=[*recorded.ties, other])


def _texts(recorded: Recorded) -> list[str]:
    """All the text of a run that is judged."""
    return [recorded.output.text, recorded.messages, *texts(recorded.written).values()]


def _altered(run: Run) -> list[Run]:
    """The run with other numbers, with other words, and with its lines in another order."""

    def next_numbers(text: str) -> str:
        return re.sub(r"\d{1,9}", lambda number: str(int(number[0]) + 1), text)

    *lines, last = run.stdin.splitlines(keepends=True) or [""]
    candidates = [
        replace(run, args=list(map(next_numbers, run.args))),
        replace(run, stdin=next_numbers(run.stdin)),
        replace(run, stdin=re.sub(r"[^\W\d_]{2,}", r"\g<0>x", run.stdin)),
        replace(run, stdin="".join([*lines[1:], *lines[:1], last])),
    ]
    return [candidate for candidate in candidates if candidate != run]
