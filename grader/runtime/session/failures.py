"""Words for what the sandbox reports: exceptions, limits and crashes.

Each reply that is passed here has been checked against its shape in `replies.py`.
"""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from grader.model.errors import did_you_mean, nearest
from grader.model.materials import Limits
from grader.model.records import Files
from grader.model.results import Failure, Frame
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import LastWords, Raised
from grader.runtime.submission.cell_map import CellMap
from grader.wire.cells import SET_ASIDE, Marker, has_cells
from grader.wire.protocol import DRIVERS

_STOPS = {
    "time": "Your code needs more than {seconds:g} s of CPU time, and was stopped. "
    "Is there a loop that never ends?",
    "idle": "Your code was still waiting after {idle:g} s, and was stopped. "
    "Does it sleep, or wait for something that never comes?",
    "deadline": "This check's share of the {limits.total_seconds:g} s for the whole submission "
    "ran out.",
    "memory": "Your code used more than {limits.memory_mb} MB of memory.",
    "tasks": "Your code started too many processes or threads.",
    "disk": "Your code wrote too much to disk.",
    "output": "Your program printed more than 1 MB. Is there a loop that never ends?",
    "input": "Your code keeps asking for more input than there is, and was stopped. "
    "Does it reject a line that it should accept?",
    "broken": "Your code changed a part of Python that the check needs, such as a builtin.",
    "garbled": "Your code interfered with the grader's channel, so its answer can't be read.",
}
_CUT_SHORT = (
    "Your code was stopped early, in a function that ran out of CPU time in an earlier test. "
    "Is there a loop that never ends?"
)
_ADVICE = {
    "NoInput": "Your code asked for input, but this check gives none. Use the arguments instead.",
    "IndexError": "The positions in a sequence go from 0 to its length minus 1, and an empty "
    "sequence has none. Which position does this line ask for?",
    "UnboundLocalError": "No line has given this variable a value yet. A `for` loop over nothing "
    "never sets its variable, and a line under an `if` may have been skipped.",
    "NameError": "Nothing has this name here. Check its spelling, and that the line which defines "
    "it has run. A function sees its own parameters, but not another function's variables.",
    "RecursionError": "The calls went too deep. Does each one get closer to a base case?",
    "SystemExit": "Your code called exit(), which ends the program. Use `return` instead.",
    "NotImplementedError": "This part is not written yet.",
    "PermissionError": "Graded code can use only the files in its own folder, and no network.",
}
# `breakpoint()` raises the first, and quitting `pdb.set_trace()` raises the second.
_DEBUGGER_STOPS = ("Breakpoint", "BdbQuit")
_AT_BREAKPOINT = (
    "Your code stopped for a debugger, which a check doesn't have. "
    "Remove the call of `breakpoint()` or `pdb.set_trace()`."
)
# Python's messages for a text that is used as a number.
_TEXT_AS_NUMBER = (
    r"(operand|supported between).*'str'|concatenate str \(not .(int|float)|multiply sequence"
    r"|'str' object cannot be interp|not all arguments converted|(number|slices), not str"
    r"|str doesn't define __round__|format code .* 'str'"
)
_INPUT_IS_TEXT = (
    "`input()` gives text, even if digits are typed. To calculate with it, convert it first, as in "
    "`int(input())` or `float(input())`. To join a number to a text, use `str(number)`."
)
# For a TypeError: a pattern for Python's message, a newline and the student's line, and the advice.
_TYPE_ADVICE = {
    r"not iterable\n.*(\+=|\.extend\()": "`+=` and `extend` add each item of another list. To add "
    "one value to a list, write `items.append(value)` or `items += [value]`.",
    "'(int|float)' object is not iterable": "This line goes through the items of a value, but a "
    "number has no items. To count up to a number, use `range(number)`.",
    "only concatenate (list|tuple)": "`+` joins a list to a list, or a tuple to a tuple. Write one "
    "value as `[value]` for a list, or as `(value,)` for a tuple.",
}
_ENDING_ACTIONS = {
    "NoInput": "asks for input, but grading gives none",
    "SystemExit": "calls exit()",
    "MemoryError": "ran out of memory",
}
_GUARD = 'Move it under `if __name__ == "__main__":`, so that it runs only when you start the file.'
_KEPT_FRAMES = 20
_PRINTED_LINES = 12


def strip_addresses(text: object, limit: int = 1000) -> str:
    """The start of a text, without the addresses that differ from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(text)[:limit])


class Explainer:
    """Makes failures of what the sandbox reports, with the student's own lines."""

    def __init__(self, sources: Files, limits: Limits) -> None:
        self._sources = sources
        self._limits = limits
        self._lines: dict[str, list[bytes]] = {}
        self._cell_maps: dict[str, CellMap] = {}
        self.suspects: dict[str, None] = {}  # for `refusals.py`, in the order of their reports
        self.hangs: dict[str, float] = {}  # for `Jobs`: the budget that each hang used up

    def stopped(self, stop: Stopped, seconds: float) -> Failure:
        """Words a job's end without an answer. `seconds` was its CPU budget."""
        last_words = LastWords.of(stop)
        if last_words.hang:
            self.hangs[last_words.hang[:1000]] = seconds
        if last_words.is_cut_short:
            summary = _CUT_SHORT
        elif stop.why == "ended" and stop.status < 0:
            summary = f"Python crashed while it ran your code ({_signal_name(-stop.status)})."
        elif stop.why == "ended":
            summary = "Your code ended the program before the check had its answer."
        else:
            wording = _STOPS.get(stop.why, _STOPS["garbled"])
            summary = wording.format(seconds=seconds, idle=seconds * 2, limits=self._limits)
        # Only the line that was running: how deep it was differs from run to run.
        frames = [replace(frame, recurs=False) for frame in self.frames(last_words.frames)[-1:]]
        failure = Failure(summary, kind="stopped", limit=stop.why, frames=frames)
        return self.observed(failure, last_words._asdict())

    def raised(self, described: dict[str, Any], subject: str = "Your code") -> Failure:
        """Words an exception, as `worker.tracebacks.describe` sent it."""
        error = Raised.of(described)
        self.suspects.update(dict.fromkeys(error.suspects[:_KEPT_FRAMES]))
        name = strip_addresses(error.names[0], 100)
        failure = self._worded(error, name, subject)
        return replace(failure, exception=name, version_dependent=error.version_dependent)

    def _worded(self, error: Raised, name: str, subject: str) -> Failure:
        text, frames = strip_addresses(error.text), error.frames
        if name == "AssertionError" and text and frames and frames[-1][0] == f"{DRIVERS}.py":
            return Failure(text)
        if error.syntax:
            return self._syntax(name, text, *error.syntax)
        summary = f"{subject} raised {name}: {text}" if text else f"{subject} raised {name}."
        advice = _ADVICE.get(name, "")
        general, own = "", self.frames(frames)
        line = own[-1].source if own else ""
        meant: list[str] = []
        if name in ("NameError", "UnboundLocalError"):
            general = f"{subject} raised {name}."
        elif name == "TypeError":  # Python's message names the student's own function
            general = f"{subject} raised {name}: " + re.sub(r"^[\w.<>]+\(\)", "a function", text)
        if name == "MemoryError":
            summary = _STOPS["memory"].format(limits=self._limits)
        elif name in ("NoInput", "SystemExit"):
            summary, advice = advice, ""
        elif name in _DEBUGGER_STOPS:
            summary = _AT_BREAKPOINT
        elif re.search(_TEXT_AS_NUMBER, text) and self._calls_input(frames):
            advice = _INPUT_IS_TEXT
        elif name == "RecursionError":  # its text names whichever operation came last
            summary = f"{subject} raised {name}."
        elif name == "TypeError":
            seen = f"{text}\n{line}"
            advice = next((say for key, say in _TYPE_ADVICE.items() if re.search(key, seen)), "")
        elif error.name:
            guess, meant = _name_advice(error, line)
            advice = guess or advice
        return Failure(summary, general, detail=advice, kind="raised", frames=own, names=meant)

    def _calls_input(self, frames: list[list[Any]]) -> bool:
        return any(b"input(" in self._sources.get(file, b"") for file in {f[0] for f in frames})

    def unimportable(self, module: str, error: dict[str, Any]) -> Failure:
        """Words an exception that importing a module raised."""
        failure = self.raised(error, f"When it was imported, {module}")
        action = {"NoInput": "asks for input", "SystemExit": "calls exit()"}.get(failure.exception)
        if action:
            summary = f"{module} {action} when it is imported."
            return replace(failure, summary=summary, detail=_GUARD)
        if "ModuleNotFoundError" in error["names"]:
            advice = "Hand that module in too, if it is yours. If not, it isn't installed here."
            return replace(failure, detail=advice)
        return failure

    def stuck_on_import(self, module: str, stop: Stopped) -> Failure:
        """Words a hang or a crash while a module was being imported."""
        failure = self.stopped(stop, self._limits.import_seconds)
        return replace(
            failure,
            summary=f"{module} could not be imported. {failure.summary}",
            detail=f"Code outside any function runs on import. {_GUARD}",
        )

    def raised_at(self, file: str, line: int, error: dict[str, Any]) -> Failure:
        """Words an exception that ended a cell or a script in the statement at this line."""
        own_lines = [at for name, at, _ in error["frames"] if name == file]
        place = self._place_text(file, own_lines[0] if own_lines else line)
        failure = self.raised(error, place)
        action = _ENDING_ACTIONS.get(failure.exception)
        return replace(failure, summary=f"{place} {action}.") if action else failure

    def stopped_at(self, file: str, line: int, stop: Stopped) -> Failure:
        """Words a hang or a crash in the statement at this line of a cell or a script."""
        failure = self.stopped(stop, self._limits.import_seconds)
        summary = f"{self._place_text(file, line)} didn't finish. {failure.summary}"
        frames = self.frames([[file, line, "<module>"]])
        return replace(failure, summary=summary, frames=frames, printed="")

    def set_aside(self, file: str, line: int, marker: Marker) -> Failure:
        """Words the syntax error of the cell under the marker at this line."""
        name, text, *place = (fact[:300] for fact in marker.facts["error"])
        row, column = (int(part) if part.isdecimal() else 1 for part in place)
        return replace(self._syntax(name, text, file, line + row, column), version_dependent=True)

    def observed(self, failure: Failure, reply: dict[str, Any]) -> Failure:
        """Adds what the code printed, and the calls that a driver chose to show."""
        lines = (str(reply.get("printed", "")) + str(reply.get("stderr", ""))).splitlines()
        shown = [line[:200] for line in lines[:_PRINTED_LINES]]
        if len(lines) > len(shown):
            shown.append("...")
        calls = "\n".join(strip_addresses(call, 1500) for call in reply.get("shown", [])[:70])
        if not (shown or calls or failure.printed):
            return failure
        return replace(failure, printed="\n".join(shown), call=calls or failure.call)

    def frames(self, reported: Sequence[list[Any]], *, indented: bool = False) -> list[Frame]:
        """The reported frames that are in the submission. A recursion is listed only once."""
        own = [frame for frame in reported[:400] if frame[0] in self._sources]
        runs = [(frame, len(list(same))) for frame, same in groupby(own)]
        return [
            Frame(
                *self._place(file, line),
                function="" if function == "<module>" else strip_addresses(function, 100),
                source=self._line(file, line).expandtabs(4).lstrip("" if indented else None),
                recurs=count > 3,
            )
            for (file, line, function), count in runs[-_KEPT_FRAMES:]
        ]

    def _syntax(self, name: str, text: str, file: str, line: int, column: int) -> Failure:
        source = self._line(file, line).removeprefix(SET_ASIDE) if file in self._sources else ""
        code = source.lstrip()
        indent = len(source) - len(code)
        caret = " " * max(0, min(column - 1 - indent, len(code))) + "^"
        is_encoding = "utf-8" in text.lower()
        place, row = self._place(file, line)
        return Failure(
            f"{place[:250]} has a syntax error on line {int(row)}: {text} ({name}).",
            general=f"{place[:250]} has a syntax error.",
            kind="syntax",
            frames=[Frame(place, row, source=code)] if file in self._sources else [],
            detail="Save the file as UTF-8." if is_encoding else f"    {code}\n    {caret}",
        )

    def _place(self, file: str, line: int) -> tuple[str, int]:
        """A file and a line as the student knows them: in a notebook, a cell and a line of it."""
        if not has_cells(self._sources.get(file, b"")):
            return file, line
        if file not in self._cell_maps:
            self._cell_maps[file] = CellMap(self._sources[file])
        return self._cell_maps[file].place(line)

    def _place_text(self, file: str, line: int) -> str:
        place, row = self._place(file, line)
        return f"{place}, line {row}"

    def _line(self, file: str, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = self._sources[file].splitlines()
        lines = self._lines[file]
        if not 0 < number <= len(lines):
            return ""
        return lines[number - 1][:200].decode("utf-8-sig", errors="replace").rstrip()


def suggestion(unknown: str, existing: Sequence[str]) -> tuple[str, list[str]]:
    """A "Did you mean" for an unknown name, and the names that it offers."""
    candidates = [name[:100] for name in existing[:400]]
    return did_you_mean(unknown, candidates), nearest(unknown, candidates)


def _name_advice(error: Raised, line: str) -> tuple[str, list[str]]:
    """What an unknown name on this line may stand for, and the name that is offered for it."""
    unknown = strip_addresses(error.name, 100)
    guess, meant = suggestion(unknown, error.near)
    if meant and not line:  # no line of the student's has the name, so the check itself uses it
        guess = f"The check uses the name `{unknown}`. The nearest that exists is `{meant[0]}`."
    # A similar name that the line already has is a worse guess than a forgotten parameter.
    if error.unused and set(meant) <= set(re.findall(r"\w+", line)) - set(error.unused):
        unused = " or ".join(f"`{name[:100]}`" for name in error.unused[:3])
        return (
            f"Nothing is called `{unknown}` here, and the function around it never uses its "
            f"parameter {unused}. If they are meant to be the same, use one name in both places."
        ), []
    return guess, meant


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
