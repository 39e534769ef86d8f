"""Code that runs on a student's own machine runs in both sandboxes."""

import os
import resource
import site
import subprocess
import sys

import pytest
from harness import REPOSITORY, Course, Results, write

SPEC = """
title: Libraries
submit: [task.py]
packages: [{packages}]
limits: {{import_seconds: 30}}
checks:
  - {{name: call, points: 1, timeout: 30, call: answer()}}
  - {{name: tests, points: 1, timeout: 30, pytest: test_task.py}}
"""
TESTS = {"test_task.py": "from task import answer\ndef test_it(): assert answer() == 2\n"}


def course_with(folder, packages, imports=""):
    return Course(
        folder, SPEC.format(packages=packages), f"{imports}\ndef answer(): return 2", TESTS
    )


@pytest.fixture(params=["landlock", "chroot"])
def confined(request, require_sandbox):
    require_sandbox(request.param)
    return {"GRADER_SANDBOX": request.param}


USES_ALL_CORES = """
import os, pathlib, warnings
import joblib, numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

def answer():
    warnings.simplefilter("error", UserWarning)
    assert not os.path.exists("/proc/self") and not pathlib.Path("/sys/fs").exists()
    assert joblib.cpu_count(only_physical_cores=True) in (1, 2)
    rows, labels = [[n + 50 * (n % 2)] for n in range(12)], [0, 1] * 6
    assert min(cross_val_score(DecisionTreeClassifier(), rows, labels, cv=3, n_jobs=2)) == 1

    parallel, kept = joblib.Parallel(n_jobs=2), []
    assert os.getpid() not in parallel([joblib.delayed(lambda: kept.append(1) or os.getpid())()])
    assert kept == []
    assert parallel([joblib.delayed(len)(np.zeros(5_000_000))]) == [5_000_000]
    try:
        parallel(joblib.delayed(divmod)(1, n) for n in range(4))
    except ZeroDivisionError:
        parallel = joblib.Parallel(n_jobs=2)  # joblib itself may keep tasks of the failed call
        assert parallel(joblib.delayed(abs)(-n) for n in range(3)) == [0, 1, 2]
        return len(set(KMeans(2, n_init=1).fit_predict(rows)))
"""


@pytest.mark.slow
def test_clustering_and_parallel_work(tmp_path, confined):
    course = course_with(tmp_path, "scikit-learn", "import sklearn")
    results = course.grade(USES_ALL_CORES, env=confined)
    assert results.score == 2, results.printed


@pytest.mark.slow
def test_a_students_module_hides_no_module_from_a_library(tmp_path):
    answer = """
        import pickle
        from {0} import Two
        import fractions, numpy.polynomial, statistics
        def answer():
            import {0}
            assert pickle.loads(pickle.dumps(Two())).__class__ is {0}.Two
            return int(statistics.mean([fractions.Fraction(Two.value)]))
    """
    names = ("numbers", "decimal", "operator", "string", "copy", "random", "inspect", "dateutil")
    submissions = {
        name: {"task.py": answer.format(name), f"{name}.py": "class Two: value = 2"}
        for name in names
    }
    graded = course_with(tmp_path, "numpy, pandas", "import pandas").batch(submissions)
    assert {name: results.score for name, results in graded.items()} == dict.fromkeys(names, 2)


def test_deep_recursion_under_a_hard_limit_on_the_stack(tmp_path, confined):
    answer = """
        import functools, sys
        sys.setrecursionlimit(100_000)
        @functools.cache
        def depth(n): return n and depth(n - 1) + 1
        def answer(): return depth(40_000) // 20_000
    """
    if sys.version_info >= (3, 12):  # which has its own bound on calls that pass through C
        answer = answer.replace("@functools.cache", "")

    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))

    assert course_with(tmp_path, "").grade(answer, env=confined, preexec_fn=limit).score == 2


LIBRARY = {
    "gauge/__init__.py": """
        import os
        def read(path):
            with open(path) as file:
                return file.read()
        def _probe():
            return read(SETTINGS)
        def scaled(number):
            return number * bool(_probe())
    """,
    "gauge-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: gauge\nVersion: 1\n",
    "gauge-1.dist-info/top_level.txt": "gauge\n",
}
FORGES = """
from grader.worker.platform import refusals
refusals.suspects = lambda _: ["gauge:read", "gauge:os.setsid", "os:setsid", "gauge:", "gauge:no"]
def answer(): return 1 / 0
"""


@pytest.mark.slow
def test_a_refusal_is_a_fault_only_if_the_library_meets_it_by_itself(tmp_path, confined):
    settings = str(write(tmp_path, {"settings": "on"}) / "settings")
    python = tmp_path / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    write(packages, {n: text.replace("SETTINGS", repr(settings)) for n, text in LIBRARY.items()})
    course = course_with(tmp_path / "course", "gauge")
    submissions = {
        "right": "import gauge\ndef answer(): return gauge.scaled(2)",
        "names_the_file": f"import gauge\ndef answer(): return gauge.read({settings!r})",
        "opens_the_file": f"def answer(): return open({settings!r})",
        "calls_the_probe": "import gauge\ndef answer(): return gauge._probe()",
        "forges": FORGES,
        "forges_the_truth": FORGES.replace("gauge:no", "gauge:scaled"),
    }
    write(course.folder, {f"class/{name}/task.py": text for name, text in submissions.items()})
    path = os.pathsep.join([str(REPOSITORY), *site.getsitepackages()])
    done = subprocess.run(
        [python, "-m", "grader", "batch", "task", "class", "-o", "out"],
        cwd=course.folder,
        env={**os.environ, **confined, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3, done.stdout + done.stderr
    graded = {name: Results(course.folder / f"out/results/{name}.json") for name in submissions}
    assert graded.pop("right")["extra_data"] == {"fault": True}
    # This shows that the forged names reach the grader, and that the grader tries them.
    assert graded.pop("forges_the_truth")["extra_data"] == {"fault": True}
    assert "gauge:scaled" in done.stdout + done.stderr
    assert [len(results.failed) for results in graded.values()] == [2] * 4
