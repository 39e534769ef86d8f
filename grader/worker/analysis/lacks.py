"""Finds which of the names and constructs that an answer has to use it lacks. It runs nothing."""

from __future__ import annotations

import ast
from typing import Any

from grader.worker import channel
from grader.worker.analysis import answer_text, probes
from grader.worker.analysis.answer_text import MAX_PROBED_BYTES, Answer
from grader.worker.analysis.dead_code import DeadCodeRemover
from grader.worker.analysis.reach import mark_recursion, named, run_by
from grader.worker.analysis.scopes import DEFINITIONS, FUNCTIONS
from grader.worker.analysis.uses import Call, Reader, Unit

_IMPORTS = (ast.Import, ast.ImportFrom)


def find(rules: list[str], mark_prefix: str, **request: Any) -> None:
    """Replies with the rules that each subject lacks. `request` is for `answer_text.read`.

    Recursion may pass through an operator or a callback. So where the text shows none, the reply
    also has the sources with a probe for it.
    """
    answer = answer_text.read(**request)
    for module in answer.modules.values():
        DeadCodeRemover().visit(module)
    units = Reader(answer.modules, answer.local, answer.called).units
    if "recursion" in rules:
        _add_doubtful_calls(units)
        mark_recursion(units)
    lacks = []
    functions_by_subject = []
    for subject in answer.within or [""]:
        reached = run_by(units, _starts(subject, units, answer))
        functions_by_subject.append([unit.name.rpartition(".")[2] for unit in reached])
        uses = _uses(reached)
        lacks += [[subject, rule] for rule in rules if not _is_met(rule, uses)]
    lacks_recursion = any(rule == "recursion" for _, rule in lacks)
    probed = _with_probe(answer, functions_by_subject, mark_prefix) if lacks_recursion else []
    channel.send({"lacks": lacks, "probed": probed})


def _starts(subject: str, units: list[Unit], answer: Answer) -> list[Unit]:
    """Where running starts: in the subject, or with none in what is required and in a script."""
    names = [subject] if subject else list(answer.required or answer.called)
    classes = {unit.name: unit for unit in units if isinstance(unit.node, ast.ClassDef)}
    for name in names:  # grows, since a class has the methods of its bases too
        if name in classes:
            names += sorted((classes[name].mentions & classes.keys()) - set(names))
    functions = {unit.name for unit in units if isinstance(unit.node, FUNCTIONS)}
    starts = [unit for unit in named(units, names) if unit.name.rpartition(".")[0] not in functions]
    if answer.as_script and not subject:
        starts += [unit for unit in units if not isinstance(unit.node, DEFINITIONS)]
    return starts


def _add_doubtful_calls(units: list[Unit]) -> None:
    """Takes `child.size`, whose owner the text doesn't tell, for a call of any method `size`."""
    for unit in units:
        for doubt in unit.doubts:
            if ast.unparse(doubt.value) != "super()":
                methods = [other for other in units if other.name.endswith(f".{doubt.attr}")]
                unit.calls += [Call(method.name, doubt.lineno, False) for method in methods]


def _uses(units: list[Unit]) -> set[str]:
    """What the units use, or may. To import something is not yet to use it."""
    uses = set()
    for unit in units:
        imports = [node for node in ast.walk(unit.node) if isinstance(node, _IMPORTS)]
        import_lines = {node.lineno for node in imports}
        uses |= {use for use, line in unit.uses if not (line in import_lines and "import " in use)}
        uses |= {mention for mention in unit.mentions if mention.startswith(".")}
        uses |= {f".{doubt.attr}" for doubt in unit.doubts}
    return uses


def _is_met(rule: str, uses: set[str]) -> bool:
    if rule == "import":
        return any(use.startswith("import ") for use in uses)
    if rule.startswith("import "):
        member_prefix = rule.removeprefix("import ") + "."
        return rule in uses or any(use.startswith(member_prefix) for use in uses)
    return rule in uses


def _with_probe(answer: Answer, names: list[list[str]], mark_prefix: str) -> list[list[str]]:
    """The name and text of each module, made to watch for recursion under these functions."""
    call = f"watch_for_recursion({mark_prefix!r}, {names!r}, {list(answer.modules)!r})"
    probed = []
    for file in answer.modules:
        if len(answer.sources[file]) <= MAX_PROBED_BYTES:
            module = answer_text.parsed(file, answer.sources[file], answer.as_script)
            probes.begin_with(module, call)
            probed.append([file, ast.unparse(module)])
    return probed
