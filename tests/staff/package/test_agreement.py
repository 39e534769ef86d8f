"""The kit, the zip and `grader grade` give one verdict. GRADER_FULL=1 tries every solution.

The kit may differ only where code fails on an input that was held back from it.
"""

import functools
import os
import shutil

import pytest
import yaml
from harness import REPOSITORY, Results, grader, write
from staff.package.shipped import Container, assert_same_verdicts, check, steady

from grader.model.edits import Edit
from grader.runtime.engine import Grader
from grader.runtime.kit.contents import Contents
from grader.runtime.sandbox import best_method
from grader.runtime.submission import arrange, read_files
from grader.staff.build import load_suite

pytestmark = pytest.mark.slow

FULL = bool(os.environ.get("GRADER_FULL"))


def solutions():
    specs = sorted(REPOSITORY.glob(f"assignments/{'*' if FULL else 'mazes'}/assignment.yaml"))
    for name in (spec.parent.name for spec in specs):
        yield from [(name, "reference"), (name, "starter")]
        samples = sorted(REPOSITORY.glob(f"samples/{name}/*"))
        yield from ((name, f"samples/{path.name}") for path in samples if is_tried(path))
        yield from ((name, f"wrong/{wrong}") for wrong in known_wrong(name) if FULL)


def is_tried(sample):
    """The one that hangs uses up several time limits, three times over."""
    return sample.is_dir() and (FULL or sample.name != "hangs")


def known_wrong(name):
    path = REPOSITORY / "assignments" / name / "verify.yaml"
    content = yaml.load(path.read_bytes(), yaml.BaseLoader) if path.exists() else {}
    return {wrong["name"]: wrong["edits"] for wrong in content.get("wrong", [])}


def files_of(name, suite, solution):
    kind, _, which = solution.partition("/")
    if kind == "samples":
        return read_files(REPOSITORY / "samples" / name / which)
    files = suite.starter if kind == "starter" else suite.reference
    for edit in known_wrong(name)[which] if kind == "wrong" else ():
        change = Edit(replace=edit["replace"], with_=edit["with"], file=edit.get("file", ""))
        files = change.apply(files)
    return files


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    @functools.cache
    def ship(name):
        folder = tmp_path_factory.mktemp(name)
        grader("kit", name, "-o", folder / "kit")
        grader("gradescope", name, "-o", folder / "autograder.zip")
        container = Container(folder / "autograder.zip", folder / "autograder")
        return load_suite(str(folder / "autograder.zip")), folder / "kit", container

    return ship


@pytest.mark.parametrize(("name", "solution"), list(solutions()))
def test_one_verdict(shipped, tmp_path, name, solution):
    suite, kit, container = shipped(name)
    files = files_of(name, suite, solution)
    work = write(tmp_path / "work", files)
    grader("grade", name, work, "--no-shrink", "-o", tmp_path / "results.json")
    graded = Results(tmp_path / "results.json")

    uploaded = container.run(files)
    assert uploaded.score == graded.score
    assert list(map(steady, uploaded["tests"])) == list(map(steady, graded["tests"]))

    shutil.copy(kit / "check.pyz", write(work, suite.provided))
    given_out = [c for c in suite.checks if c.for_kit(suite.prepared[c.name])]
    expected = [
        test.name for c in given_out for test in c.unscored_outcomes(suite.prepared[c.name])
    ]
    in_kit = Contents.read(work / "check.pyz")
    status = int(not set(expected).isdisjoint(graded.failed))
    if set(in_kit.sampled) & set(graded.failed):
        for excused in failed_on_held_back(files, suite, in_kit):
            expected.remove(excused)
            del graded.tests[excused]
            status = None
    printed = check(work, "--all", status=status)
    assert assert_same_verdicts(printed, graded) == expected


def failed_on_held_back(files, suite, in_kit):
    """The names of the checks that report a failure on an input which the kit lacks."""
    with Grader(suite, best_method()) as engine:
        result = engine.grade(arrange(files, suite), in_kit.sampled)
    return {
        outcome.name
        for outcome in result.outcomes
        for failure in outcome.failures
        if failure.case is not None
        if suite.prepared[outcome.check].inputs[failure.case]
        not in in_kit.suite.prepared[outcome.check].inputs
    }
