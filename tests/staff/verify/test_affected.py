"""A known-wrong solution skips only the checks that can't notice its change."""

from types import SimpleNamespace

import pytest

from grader.runtime.checks.examples.check import Examples
from grader.runtime.checks.forbid.check import Forbid
from grader.runtime.checks.student_tests.check import StudentProperty
from grader.staff.verify.affected import affected_checks

REFERENCE = '''\
LIMIT = 1
def one(n=2): return 3
class Box:
    def two(self):
        """Four."""
        return 5
def lazy():
    yield 6
def unused():
    return 7
'''
ON_IMPORT = {("task.py", 1, 0), ("task.py", 2, 0), ("task.py", 4, 4)}
COVERAGE = {
    "one": ON_IMPORT | {("task.py", 2, 14)},
    "two": ON_IMPORT | {("task.py", 6, 8), ("task.py", 8, 4)},
    "own": ON_IMPORT | {("task.py", 6, 8)},
}


def affected(old, new, gate=False):
    checks = [Examples(name=name, examples=">>> 1", gate=gate) for name in ("one", "two")]
    checks.append(StudentProperty(name="own", student_property="p()", about=[], faults=[]))
    checks.append(Forbid(name="rules", forbid=["eval"]))
    suite = SimpleNamespace(checks=checks, reference={"task.py": REFERENCE.encode()})
    return affected_checks(suite, {"task.py": REFERENCE.replace(old, new).encode()}, COVERAGE)


def test_a_change_in_a_body_affects_its_callers_and_the_rules():
    assert affected("3", "0") == {"one", "rules"}
    assert affected("5", "0") == {"two", "own", "rules"}
    assert affected("3", "0", gate=True) is None


@pytest.mark.parametrize("old", ["1", "2", "Four", "6", "7", "Box:"])
def test_any_other_change_affects_every_check(old):
    assert affected(old, "0") is None
