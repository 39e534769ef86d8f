"""Examples: a doctest transcript, judged by value wherever it shows one."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failed, Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.comparisons import (
    Split,
    guarded_files,
    guarded_text,
    plain_places,
    split,
)
from grader.runtime.checks.common.expressions import UNREADABLE, free_names
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.effects import printed_mismatch
from grader.runtime.compare.lines import lines_of
from grader.runtime.compare.values import Leeway, Tolerance, difference
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf, read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE
from grader.wire.decode import Decoder
from grader.wire.encode import Encoder
from grader.wire.yielded import Yielded

_SHOWN_BEFORE = 12
_ASIDES = {"repr?": str, "plain?": object, **OBSERVED}
_REPLY = OneOf(
    {"value": object, **_ASIDES},
    {"error": {**ERROR, "carried": object}, **_ASIDES},
    {"unsendable": str, **_ASIDES},
)


@stored("example")
@dataclass(frozen=True)
class Example:
    source: str
    raises: str = ""
    value: str = "null"  # encoded
    text: str = ""  # what the repr must be, unless there is a `value` and the result equals it
    prints: str = ""
    split: Split | None = None  # see `grader.runtime.checks.common.comparisons`
    leeway: Leeway = field(default_factory=Leeway)


@stored("transcript")
@dataclass(frozen=True)
class Transcript:
    examples: list[Example]
    names: list[str]
    guarded: list[str] = field(default_factory=list)  # see `grader.worker.comparing`

    @cached_property
    def sources(self) -> list[str]:
        """What the sandbox runs for each line."""
        return [
            guarded_text(example.split.asked if example.split else example.source, f"line {number}")
            + "\n"
            for number, example in enumerate(self.examples)
        ]


@stored("check:examples")
@dataclass(frozen=True, kw_only=True)
class Examples(Check):
    """A check that runs a doctest transcript."""

    transcript_keys: ClassVar[tuple[str, ...]] = ("examples",)

    examples: str
    """A doctest transcript. Write it under a `|`."""
    tolerance: float | Tolerance | None = None

    def validate(self) -> None:
        super().validate()
        Tolerance.of(self.tolerance).validate()
        self._parsed()

    def prepare(self, inputs: list[str], reference: Session) -> Transcript:
        from grader.runtime.checks.common.accidents import refuse_accidents

        parsed = self._parsed()
        names = free_names("\n".join(example.source for example in parsed), ["_"])
        bare = Transcript([Example(example.source) for example in parsed], names)
        replies = self._replies(bare, reference, judged=False, survey=True)
        examples = list(map(_expectation, parsed, replies))
        transcript = Transcript(examples, names, plain_places(replies))
        transcript = self._with_leeway(self._with_splits(transcript, reference), reference, replies)

        def differs(variant: Session) -> bool:
            failures = self.run(transcript, variant)[0].failures
            return any(failure.kind not in ("stopped", "raised") for failure in failures)

        if self.run(transcript, reference)[0].passed:  # if not, building says why
            refuse_accidents(reference, 1, differs)
        return transcript

    def run(self, prepared: Transcript, session: Session) -> list[Outcome]:
        try:
            self._replies(prepared, session, judged=True)
        except Failed as failed:
            return self.verdict([session.diagnosed(failed.failure, prepared.names)])
        return self.verdict([])

    def names(self, prepared: Transcript) -> list[str]:
        return prepared.names

    def _with_splits(self, transcript: Transcript, reference: Session) -> Transcript:
        """Has the lines that compare with plain data decided outside, if they then still pass."""
        for index, example in enumerate(transcript.examples):
            comparison = split(example.source, (), reference.materials)
            if comparison and example.value in ("true", "false"):
                examples = list(transcript.examples)
                examples[index] = replace(example, split=comparison)
                outside = replace(transcript, examples=examples)
                if self.run(outside, reference)[0].passed:
                    transcript = outside
        return transcript

    def _with_leeway(
        self, transcript: Transcript, reference: Session, replies: list[Any]
    ) -> Transcript:
        from grader.runtime.checks.common.leeway import Rounding, general_leeway

        def judged_parts(replies: list[Any]) -> list[Any]:
            return [
                [
                    reply.get("value"),
                    reply.get("repr") if example.text else None,
                    "\n".join(lines_of(reply.get("printed", ""))) if example.prints else None,
                ]
                for example, reply in zip(transcript.examples, replies, strict=True)
            ]

        def rerun(variant: Session) -> list[Any]:
            with contextlib.suppress(Failed):
                return judged_parts(self._replies(transcript, variant, judged=False))
            return []

        rounding = Rounding(judged_parts(replies), reference, rerun)
        text_noise = rounding.text_noise()
        examples = []
        for index, (example, reply) in enumerate(zip(transcript.examples, replies, strict=True)):
            general = general_leeway(
                example.source,
                [reply.get("value"), json.loads(example.value)],
                reference.submission.files,
                has_tolerance=self.tolerance is not None,
            )
            leeway = rounding.leeway(replace(general, text_noise=text_noise), index)
            examples.append(replace(example, leeway=leeway))
        return replace(transcript, examples=examples)

    def _parsed(self) -> list[Any]:
        import doctest

        try:
            parsed = doctest.DocTestParser().get_examples(self.examples, "the transcript")
            for example in parsed:
                compile(example.source, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
            free_names("\n".join(example.source for example in parsed))
        except UNREADABLE as error:
            cause = f"`{error.text}`: {error.msg}" if isinstance(error, SyntaxError) else error
            raise Mistake(
                f"The transcript can't be read: {cause}".replace("\n", ""),
                "Start each statement with `>>> ` and its further lines with `... `.",
                key=("examples",),
            ) from None
        parsed = [example for example in parsed if not example.options.get(doctest.SKIP)]
        for option in ("ELLIPSIS", "NORMALIZE_WHITESPACE"):
            if any(example.options.get(getattr(doctest, option)) for example in parsed):
                fix = "Show the whole text, or an expression such as `text.split()`."
                raise Mistake(f"doctest's {option} is not supported.", fix, key=("examples",))
        if not parsed:
            raise Mistake("No line starts with `>>> `.", "Add an example.", key=("examples",))
        return parsed

    def _replies(
        self, transcript: Transcript, session: Session, judged: bool, survey: bool = False
    ) -> list[Any]:
        examples, replies = transcript.examples, []
        with session.call(
            "calls.transcript",
            {"sources": transcript.sources, "guarded": transcript.guarded, "survey": survey},
            self.timeout,
            names=transcript.names,
            files=guarded_files(session, transcript.names),
            in_bulk=True,
        ) as job:
            for index, example in enumerate(examples):
                try:
                    replies.append(reply := read_reply(job.line(), _REPLY))
                    failure = self._judge(example, reply, session) if judged else None
                except Stopped as stop:
                    failure = session.explain.stopped(stop, self.timeout)
                except TRAPPED:
                    failure = UNCHECKABLE
                if failure:
                    raise Failed(replace(failure, call=_leading_to(examples, index), case=index))
        return replies

    def _judge(self, example: Example, reply: dict[str, Any], session: Session) -> Failure | None:
        if "error" in reply:
            if example.raises and example.raises in reply["error"]["names"]:
                return None
            failure: Failure | None = session.explain.raised(reply["error"])
            if failure and example.raises:
                failure = replace(failure, detail=f"It should raise {example.raises}.")
        elif example.raises:
            summary = f"This should raise {example.raises}, but it returned."
            failure = Failure(summary, got=strip_addresses(reply.get("repr", "None"), 200))
        elif example.prints and (
            failure := printed_mismatch(
                example.prints, reply.get("printed", ""), reply.get("repr"), example.leeway
            )
        ):
            return failure
        elif example.text:
            failure = _repr_mismatch(example.text, reply.get("repr", "None"), example.leeway)
            if failure and example.value != "null" and "value" in reply:
                by_value = self._value_mismatch(example, reply["value"], session)
                failure = by_value and failure
        elif "unsendable" in reply:
            failure = Failure(f"The result {strip_addresses(reply['unsendable'])}.")
        else:
            failure = self._value_mismatch(example, reply["value"], session)
        return failure and session.explain.observed(failure, reply)

    def _value_mismatch(self, example: Example, tree: Any, session: Session) -> Failure | None:
        wanted = json.loads(example.value)
        if example.split:
            return self._split_mismatch(wanted, example.split, tree, session)
        if type(wanted) is type(tree) and type(tree) not in (list, dict) and wanted == tree:
            return None
        session.require_time()
        with session.judging(self.timeout, example.value):
            expected, got = session.staff.decode(wanted), session.staff.decode(tree)
            found = difference(expected, got, Tolerance.of(self.tolerance), example.leeway)
            return mismatch(expected, got, found) if found else None

    def _split_mismatch(
        self, expected: bool, comparison: Split, tree: Any, session: Session
    ) -> Failure | None:
        with session.judging(self.timeout):
            asked = session.staff.decode(tree, lambda load: Decoder(load, Yielded))
            if comparison.outcome(asked, {}) is expected:
                return None
            return Failure(f"This should be {expected}.", detail=comparison.explained(asked))


def _expectation(example: Any, reply: dict[str, Any]) -> Example:
    """The reference's reply tells which of the shown text is printed, and which is a value."""
    if example.exc_msg:
        name = re.split(r"[:\s]", example.exc_msg, maxsplit=1)[0]
        return Example(example.source, raises=name.rpartition(".")[2])
    shown = lines_of(example.want.replace("<BLANKLINE>", ""))
    printed = lines_of(reply.get("printed", ""))
    if shown[: len(printed)] != printed:
        printed = [] if "repr" in reply else shown
    expectation = Example(example.source, prints="\n".join(printed))
    if not (text := "\n".join(shown[len(printed) :]).strip("\n")):
        return expectation
    value = json.dumps(reply.get("value"))
    tags = set(re.findall(r'\{"(opaque|graph|named|enum)":', value))
    if value.startswith('{"yielded"') and text.startswith("<"):  # such as <generator object ...>
        return replace(expectation, value=value)
    if not tags:  # with one, its repr could only look like a literal
        with contextlib.suppress(*UNREADABLE, TypeError):
            literal = Encoder(()).encode(ast.literal_eval(text))
            if '{"yielded"' in value:
                literal = _with_iterators(literal, reply["value"])
            return replace(expectation, value=json.dumps(literal))
    elif "opaque" not in tags and lines_of(text) == lines_of(reply.get("repr", "")):
        # Equal provided values may print otherwise, such as a set of them in another order.
        return replace(expectation, text=text, value=value)
    return replace(expectation, text=text)


def _with_iterators(literal: Any, given: Any) -> Any:
    """A literal's tree, with an iterator in place of each list where the reference gave one."""
    match literal, given:
        case list(), {"yielded": [kind, items]}:
            return {"yielded": [kind, _with_iterators(literal, items)]}
        case list(), list() if len(literal) == len(given):
            return list(map(_with_iterators, literal, given))
        case dict(), dict() if literal.keys() == given.keys():
            return {tag: _with_iterators(body, given[tag]) for tag, body in literal.items()}
    return literal


def _repr_mismatch(expected: str, got: str, leeway: Leeway) -> Failure | None:
    failure = printed_mismatch(expected, got, None, leeway)
    if not failure:
        return None
    if "\n" in expected:
        return replace(failure, summary="The result's repr is not what was expected.")
    shown = strip_addresses(got, 200) if "\n" not in got else display(got, 200)
    return Failure("The result is not what was expected.", expected=expected, got=shown)


def _leading_to(examples: list[Example], index: int) -> str:
    """The failing line, after those that set up its names or may have changed a module's state."""
    outside = set(free_names("\n".join(example.source for example in examples)))
    needed = _mentioned(examples[index]) - outside
    lines = [examples[index].source]
    for example in reversed(examples[:index]):
        own = _mentioned(example) - outside
        if _only_looks(example):
            continue
        if own & needed or (not own and _shows_nothing(example)):
            needed |= own
            lines.insert(0, example.source)
    return "".join(["...\n"] * (len(lines) > _SHOWN_BEFORE) + lines[-_SHOWN_BEFORE:]).rstrip()


def _shows_nothing(example: Example) -> bool:
    return example.value == "null" and not (example.raises or example.text or example.prints)


def _mentioned(example: Example) -> set[str]:
    nodes = list(ast.walk(ast.parse(example.source)))
    names = (getattr(node, key, None) for node in nodes for key in ("id", "name", "asname"))
    loops = (node.target for node in nodes if isinstance(node, ast.comprehension))
    local = {node.id for target in loops for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {name for name in names if name} - local


def _only_looks(example: Example) -> bool:
    """An expression that calls nothing but builtins which change nothing."""
    statements = ast.parse(example.source).body
    calls = (node for node in ast.walk(ast.Module(statements, [])) if isinstance(node, ast.Call))
    harmless = ("len", "dict", "sorted", "isinstance", "type", "repr", "str", "print")
    return [type(node) for node in statements] == [ast.Expr] and all(
        getattr(call.func, "id", "") in harmless for call in calls
    )
