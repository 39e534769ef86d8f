"""Records what the reference program does on each run, less its accidents."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.runtime.checks.common.accidents import refuse_accidents, rounding_variants, tie_variants
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.prompts import Prompts
from grader.runtime.checks.programs.records import Recorded, Recordings, Run
from grader.runtime.checks.programs.running import Ending, Runner
from grader.runtime.checks.programs.terminal import illustrated
from grader.runtime.checks.programs.verdict import mismatch
from grader.runtime.compare.printed_floats import noise_level
from grader.runtime.compare.written import Written, texts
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
        self._prompts = Prompts([ending.dialogue for ending in (*self._endings, *self._probes())])

    def recordings(self, inputs: list[str], cases: list[int | None]) -> Recordings:
        """What is asked of students on each run. `cases` says which input each was made from."""
        recorded = [
            replace(self._recorded(run, ending), case=case)
            for run, ending, case in zip(self._runs, self._endings, cases, strict=True)
        ]
        noise = 0.0
        if any(re.search(r"\d[.e]", text) for one in recorded for text in _texts(one)):
            noise = self._noise(recorded)
            variants = tie_variants(self._reference)
            recorded = [self._with_ties(n, one, variants) for n, one in enumerate(recorded)]
        constant = (self._prompts.constant(ending.dialogue) for ending in self._endings)
        return Recordings(inputs, recorded, sorted(set().union(*constant)), noise)

    def refuse_accidents(self, recordings: Recordings) -> None:
        """Refuses a reference whose runs depend on chance, the clock or the order of a set."""
        has_numbers = any(re.search(r"\d", text) for one in recordings.runs for text in _texts(one))
        if self._check.match == "numbers" and not has_numbers:
            cause = "The reference shows no number on any run, so any output would pass."
            raise Mistake(cause, "Use `match: words`.", key=("match",))

        def differs(variant: Session) -> bool:
            endings = ((wanted, self._attempt(wanted.run, variant)) for wanted in recordings.runs)
            provided = variant.materials.provided
            return any(
                ending and mismatch(wanted, ending, recordings, provided, self._check.matching)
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
            raise Failed(illustrated(ending.crash, self._check.program, run, ending))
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

    def _recorded(self, run: Run, ending: Ending) -> Recorded:
        has_complained = ending.messages.strip() or (ending.status and ending.stderr.strip())
        written = self._asked_files(ending)
        return Recorded(
            run,
            self._prompts.output(ending.dialogue),
            ending.status,
            case=None,
            writes_between_reads=self._prompts.writes_between_reads(ending.dialogue),
            prompted=self._prompts.prompted_lines(ending.dialogue),
            tellings=self._prompts.tellings(ending.dialogue),
            complains=self._check.stderr != "ignore" and bool(has_complained),
            messages=ending.messages if self._check.stderr == "exact" else "",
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
        for variant in rounding_variants(self._reference):
            for number, one in enumerate(recorded):
                other = self._recorded_variant(number, variant) or one
                pairs.append(("\n".join(_texts(one)), "\n".join(_texts(other))))
        return noise_level(pairs)

    def _with_ties(self, number: int, one: Recorded, variants: list[Session]) -> Recorded:
        others = (self._recorded_variant(number, variant) for variant in variants)
        return replace(one, ties=[tie for tie in others if tie and _texts(tie) != _texts(one)])

    def _recorded_variant(self, number: int, variant: Session) -> Recorded | None:
        """A variant's run of that number, if it reads as often as the reference's."""
        run, original = self._runs[number], self._endings[number].dialogue
        ending = self._attempt(run, variant)
        if not ending or len(ending.dialogue.turns) != len(original.turns):
            return None
        # Its source is rewritten, so its questions have other names.
        pairs = zip(ending.dialogue.turns, original.turns, strict=True)
        turns = [replace(turn, question=model.question) for turn, model in pairs]
        return self._recorded(run, replace(ending, dialogue=replace(ending.dialogue, turns=turns)))


def _texts(recorded: Recorded) -> list[str]:
    """All the text of a run that is judged."""
    prompts = [telling.prompt for telling in recorded.tellings]
    return [recorded.output, recorded.messages, *prompts, *texts(recorded.written).values()]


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
