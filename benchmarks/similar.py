"""Plants disguised copies among real answers, and compares `grader similar` with two other tools.

It exits 1 unless we rank at least as well as the better of compare50 and copydetect on every class,
and take less than half the CPU time of the faster on 1,000 submissions.
"""

from __future__ import annotations

import argparse
import ast
import csv
import json
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, groupby
from pathlib import Path

from common import (
    GRADER,
    QUESTIONS,
    cpu_of_descendants,
    print_table,
    programs,
    refactory_parser,
    scratch_course,
    timed,
    verdict,
)
from disguises import DISGUISES, disguised

from grader.model.files import write_tree

Scores = dict[frozenset[str], float]
_SPEC = b"""
title: Copies
submit: [task.py]
starter: own
checks: [{name: Imports, points: 1, examples: ">>> 1\\n1"}]
"""


def real_answers(arguments: argparse.Namespace) -> Iterator[tuple[str, list[str], str]]:
    """Yields each assignment's name, its distinct answers that parse, and its starter."""
    for name in QUESTIONS:
        members = programs(arguments.data, arguments.course, name)
        answers = _distinct([program.source.decode() for program in members])
        given = arguments.data / f"question_{QUESTIONS[name]}/code/global.py"
        yield name, answers, given.read_text() if given.exists() else ""
    for folder in arguments.answers:
        texts = [path.read_text("utf-8") for path in sorted(folder.glob("*.py"))]
        yield folder.name, _distinct(texts), ""


def _distinct(sources: list[str]) -> list[str]:
    by_tree = {}
    for source in sources:
        try:
            by_tree.setdefault(ast.dump(ast.parse(source)), source)
        except SyntaxError:
            continue
    return list(by_tree.values())


def planted_class(
    answers: list[str], size: int, copies: int, seed: int
) -> tuple[dict[str, str], list[frozenset[str]]]:
    """A class's code by ID, and the pairs of an original and its copy."""
    chance = random.Random(seed)
    codes = chance.sample(answers, min(size - copies, len(answers)))
    originals = list(zip(codes[:copies], cycle(DISGUISES)))
    copied = [disguised(code, kind, chance) for code, kind in originals]
    ids = [f"s{number}" for number in chance.sample(range(10_000), len(codes) + len(copied))]
    pairs = [frozenset(pair) for pair in zip(ids, ids[len(codes) :], strict=False)]
    return dict(zip(ids, codes + copied, strict=True)), pairs


def run_tools(
    codes: dict[str, str], starter: str, peers: Path
) -> tuple[dict[str, Scores], dict[str, float]]:
    """Each tool's scores for a class, and each tool's CPU seconds."""
    files = {f"class/{name}.py": code.encode() for name, code in codes.items()}
    files |= {"assignments/task/assignment.yaml": _SPEC, "reference/task/task.py": b"pass\n"}
    files |= {"starter/task/task.py": f"{starter}\n# Write your answer here.\n".encode()}
    peer = [peers, Path(__file__).resolve().with_name("similar_peers.py")]
    commands = {
        "grader": [*GRADER, "similar", "task", "class", "-o", "out"],
        **{tool: [*peer, tool, "class", "starter/task"] for tool in ("compare50", "copydetect")},
    }
    rows, seconds = {}, {}
    with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as name:
        folder = Path(name)
        write_tree(folder, files)
        timed([*GRADER, "cases", "task"], folder)  # builds the assignment, as grading would have
        for tool, command in commands.items():
            before = cpu_of_descendants()
            printed = timed(command, folder)[1]
            seconds[tool] = cpu_of_descendants() - before
            if tool == "grader":
                with open(folder / "out/similar.csv", encoding="utf-8-sig") as sheet:
                    rows[tool] = [row[:3] for row in csv.reader(sheet)][1:]
            else:
                rows |= json.loads(printed)
    scores = {
        tool: {frozenset((Path(a).stem, Path(b).stem)): float(score) for a, b, score in ranked}
        for tool, ranked in rows.items()
    }
    return scores, seconds


def average_precision(scores: Scores, planted: list[frozenset[str]]) -> float:
    """The mean, over the planted pairs, of the planted share of all pairs that score as highly."""
    seen = found = total = 0.0
    for _, group in groupby(sorted(scores, key=scores.get, reverse=True), key=scores.get):
        tied = list(group)
        hits = sum(pair in planted for pair in tied)
        seen, found = seen + len(tied), found + hits
        total += hits * found / seen
    return total / len(planted)


def main() -> int:
    parser = refactory_parser(__doc__)
    parser.add_argument("peers", type=Path, help="a Python that has compare50 and copydetect")
    parser.add_argument(
        "--answers", type=Path, action="append", default=[], help="a folder of further answers"
    )
    parser.add_argument("--seeds", type=int, nargs="*", default=[101, 102, 103])
    parser.add_argument("--no-timing", action="store_true", help="skip the class of 1,000")
    arguments = parser.parse_args()
    peers, is_met, table = arguments.peers.absolute(), True, []
    assignments = list(real_answers(arguments))
    with scratch_course(arguments.course):
        for name, answers, starter in assignments if arguments.seeds else ():
            precisions = defaultdict(list)
            for seed in arguments.seeds:
                codes, planted = planted_class(answers, 120, min(20, len(answers) // 3), seed)
                for tool, scores in run_tools(codes, starter, peers)[0].items():
                    precisions[tool].append(average_precision(scores, planted))
            means = [statistics.mean(each) for each in precisions.values()]
            is_met &= means[0] == max(means)
            lines = statistics.median_low(
                len(list(filter(str.strip, a.split("\n")))) for a in answers
            )
            table = table or [("Answers", "Lines", "Class", *precisions)]
            table.append((name, lines, len(codes), *(f"{mean:.2f}" for mean in means)))
        if table:
            print_table(*table)
        if not arguments.no_timing:
            _, answers, starter = assignments[0]
            codes, _ = planted_class(answers, 1000, max(20, 1000 - len(answers)), seed=0)
            seconds = run_tools(codes, starter, peers)[1]
            print_table(
                ("Submissions", *seconds), (len(codes), *map("{:.1f} s".format, seconds.values()))
            )
            is_met &= seconds.pop("grader") < min(seconds.values()) / 2
    print(verdict(is_met))
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
