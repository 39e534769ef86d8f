"""Gates, parts, visibility, and the commands that start an assignment."""

import pytest
from harness import Course, Results, grader

SPEC = """
    title: Größen ✓
    submit: [task.py]
    limits: {total_seconds: 60}
    checks:
      - {name: early, points: 0.1, call: a()}
      - {name: gate, points: 0.2, call: b(), gate: true, visibility: visible}
      - part: Later
        points: 3.7
        visibility: hidden
        timeout: 0.2
        checks:
          - {name: secret, points: 0.7, call: c()}
          - {name: shown, points: 3, call: a(), visibility: visible}
"""
REFERENCE = "a = b = c = lambda: 1\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    as_on_windows = b"\xef\xbb\xbf" + SPEC.replace("\n", "\r\n").encode()
    return Course(tmp_path_factory.mktemp("structure"), as_on_windows, REFERENCE)


@pytest.fixture(scope="module")
def results(course):
    added = {"right": "", "gate": "b = int", "loop": "def c():\n    while True: pass"}
    return course.batch({name: REFERENCE + text for name, text in added.items()})


def test_points_sum_exactly(results):
    assert results["right"].score == 4


def test_visibility_defaults(results):
    tests = results["right"]["tests"]
    assert [t["visibility"] for t in tests] == ["after_published", "visible", "hidden", "visible"]
    assert [t.get("tags") for t in tests] == [None, None, ["Later"], ["Later"]]
    assert "More checks, worth 0.8 points" in results["right"]["output"]


def test_a_gate_zeroes_only_the_checks_after_it(results):
    assert results["gate"].failed == ["gate", "secret", "shown"]
    assert results["gate"].output("shown") == 'Not run, because "gate" has to pass first.'


def test_an_endless_loop_costs_only_its_check(results):
    assert results["loop"].failed == ["secret"]
    assert "more than 0.2 s" in results["loop"].output("secret")


def test_a_report_prints_on_any_console(course):
    printed = course.grade(REFERENCE, env={"PYTHONIOENCODING": "ascii"}).printed
    assert printed.startswith("Gr\\xf6\\xdfen")


@pytest.mark.slow
def test_visible_checks_run_before_the_time_is_used_up(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        limits: {total_seconds: 4}
        checks:
          - {name: hidden, points: 1, call: a()}
          - {name: visible, points: 2, call: b(), visibility: visible}
    """
    sleepy = REFERENCE + "import time\ndef a(): time.sleep(8)"
    assert Course(tmp_path, spec, REFERENCE).grade(sleepy).score == 2


@pytest.mark.slow
def test_a_new_assignment_works(tmp_path):
    grader("new", "demo", cwd=tmp_path)
    grader("grade", "demo", "reference/demo", "-o", "results.json", cwd=tmp_path)
    assert Results(tmp_path / "results.json").score == 10
    assert "exists already" in grader("new", "demo", cwd=tmp_path, status=2).stderr
    assert "Did you mean `demo`?" in grader("cases", "dem", cwd=tmp_path, status=2).stderr
