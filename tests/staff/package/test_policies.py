"""The late policy and the limit on submissions, through `run_autograder`."""

import copy
from datetime import datetime, timedelta

import pytest
from harness import Course
from staff.package.shipped import Container

from grader.model.materials import LatePolicy
from grader.model.results import Outcome, Result
from grader.runtime.grading.lateness import with_penalty

SPEC = """
    title: Policies
    submit: [task.py]
    late: {penalty: 10, grace_minutes: 15, at_most: 50}
    submission_limit: {count: 2, hours: 24}
    checks:
      - {name: Open, points: 4, visibility: visible, call: f(0)}
      - {name: Later, points: 6, call: f(1)}
"""
RIGHT = {"task.py": "def f(x): return x"}
HALF = {"task.py": "def f(x): return 0"}
DUE = datetime.fromisoformat("2020-03-10T12:00:00-08:00")


def at(hours):
    return (DUE + timedelta(hours=hours)).isoformat(timespec="microseconds")


def metadata(hours, previous=(), due=0, **more):
    assignment = {"due_date": at(due), "late_due_date": None, "total_points": "10.0"}
    return {
        "created_at": at(hours),
        "assignment": assignment,
        "previous_submissions": previous,
    } | more


class Student:
    """Keeps a history as Gradescope does: results for the latest only, and unset fields null."""

    def __init__(self, container):
        self.container = container
        self.history = []

    def submit(self, files, hours, due=0, env=None):
        results = self.container.run(files, metadata(hours, self.history[::-1], due), env)
        for entry in self.history:
            entry.pop("results", None)
        tests = [{"number": None, "tags": None, **test} for test in results["tests"]]
        stored = {**results, "visibility": None, "tests": tests}
        entry = {"submission_time": at(hours), "score": str(results.score), "results": stored}
        self.history.append(entry | {"autograder_error": False})
        return results


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("policies"), SPEC, RIGHT)
    course.run("gradescope", "task")
    return Container(course.folder / "autograder.zip", course.folder / "autograder")


@pytest.mark.parametrize(
    ("policy", "minutes", "score", "words"),
    [
        (LatePolicy(10), 0, 10, ""),
        (LatePolicy(10), 1 / 60, 9, "1 minute late, so 10% of its points from the checks"),
        (LatePolicy(10), 24 * 60, 9, "1 day late"),
        (LatePolicy(10), 24 * 60 + 1, 8, "10% for each started day"),
        (LatePolicy(10, grace_minutes=15), 15, 10, "within the grace time"),
        (LatePolicy(10, grace_minutes=15), 16, 9, "16 minutes late"),
        (LatePolicy(2.5, "hour"), 121, 9.25, "2 hours 1 minute late, so 7.5%"),
        (LatePolicy(10, "hour", at_most=30), 600, 7, "at most 30%"),
        (LatePolicy(60), 3000, 0, "100%"),
    ],
)
def test_the_penalty(policy, minutes, score, words):
    whole = Result("", [Outcome("", "", 10, "visible", 10)])
    result = with_penalty(whole, policy, DUE, DUE + timedelta(minutes=minutes))
    assert result.score == score
    assert words in "".join(result.notes) and bool(words) == bool(result.notes)


@pytest.mark.parametrize(
    ("own_dates", "score"),
    [([None], 8), ([at(24)], 9), ([None, "2020-03-12T20:00:00Z"], 10), ([at(-24)], 7)],
)
def test_each_student_has_their_own_due_date(container, own_dates, score):
    users = [{"name": "Student One", "assignment": {"due_date": date}} for date in own_dates]
    results = container.run(RIGHT, metadata(30, users=users))
    assert results.score == score
    assert ("taken off" in results["output"]) == (score < 10)


def test_a_refused_submission_keeps_the_last_result_and_uses_up_nothing(container):
    student = Student(container)
    assert "submission 1 of the 2 allowed" in student.submit(RIGHT, -50)["output"]
    last = student.submit(HALF, -40)
    assert "again from 2020-03-09 10:00 UTC-08:00" in last["output"]
    for hours in (-30, -29, -28):
        refused = student.submit(RIGHT, hours)
        assert (refused.score, refused["tests"]) == (4, last["tests"])
        assert refused["output"].count("was not graded") == 1
    assert student.submit(RIGHT, -26).score == 10


def test_a_regrade_after_the_reference_is_mended_reaches_a_refused_submission(container, tmp_path):
    course = Course(tmp_path, SPEC, "def f(x): return -1")
    course.run("gradescope", "task")
    student = Student(Container(tmp_path / "autograder.zip", tmp_path / "autograder"))
    assert [student.submit(RIGHT, hours).score for hours in (-9, -8)] == [0, 0]
    before = copy.deepcopy(student.history)
    assert "was not graded" in student.submit(RIGHT, -7)["output"]

    student.container, student.history = container, before
    regraded = student.submit(HALF, -7)
    assert regraded.score == 4 and "the checks have changed" in regraded["output"]
    assert student.submit(RIGHT, -6).score == 4  # the limit holds again

    student.history[-1]["results"]["extra_data"]["version"] = "another"
    assert student.submit({"task.py": ""}, -5).score == 4  # what stood is never lowered


def test_a_fault_uses_up_nothing(container):
    student = Student(container)
    student.submit(HALF, -9)
    for hours in (-8, -7):
        fault = student.submit(RIGHT, hours, env={"GRADER_SANDBOX": "none"})
        assert "doesn't count towards your limit" in fault["output"]
    student.history.append({"submission_time": at(-6), "score": None, "autograder_error": True})
    assert student.submit(RIGHT, -5).score == 10
    assert "was not graded" in student.submit(RIGHT, -4)["output"]


def test_faults_too_grave_to_keep_a_record_use_up_nothing(container):
    fault = {"score": 0, "extra_data": {"fault": True}}
    previous = [{"submission_time": at(hours), "score": 0.0} for hours in (-5, -4, -3)]
    previous[-1]["results"] = fault
    assert container.run(RIGHT, metadata(-1, previous)).score == 10


def test_a_refusal_stays_free_when_the_platform_loses_the_record(container):
    previous = [{"submission_time": at(hours), "score": 4} for hours in (-30, -20, -19, -18)]
    previous.append({"submission_time": at(-17), "score": 0, "autograder_error": True})
    assert container.run(RIGHT, metadata(-16, previous)).score == 4
    assert container.run(RIGHT, metadata(-5, previous)).score == 10


def test_a_kept_result_follows_a_moved_due_date(container):
    student = Student(container)
    student.submit(RIGHT, 1)
    assert student.submit(RIGHT, 2).score == 9
    assert student.submit(RIGHT, 24.5).score == 9  # as late as the work that was graded
    assert student.submit(RIGHT, 24.6, due=48).score == 10


def test_a_score_without_results_is_kept_but_not_disclosed(container):
    previous = [
        {"submission_time": at(-3), "score": "2.0"},
        {"submission_time": at(-2), "score": 7},
    ]
    results = container.run(RIGHT, metadata(-1, previous))
    assert results.score == 7
    assert [test["visibility"] for test in results["tests"]] == ["after_published"]


def test_a_regrade_does_not_count_later_submissions(container):
    later = [{"submission_time": at(hours), "score": 1} for hours in (-3, -2, -1)]
    assert container.run(RIGHT, metadata(-3, later)).score == 10
