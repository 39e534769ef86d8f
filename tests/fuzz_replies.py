"""Fuzzes the real checks with damaged replies, none of which may cause a fault.

    python tests/fuzz_replies.py --seconds 120 --hosts 60

The lines that real jobs send are recorded once. Each run then damages one recording, plays it to
its check from a sandbox that runs nothing, and renders the result. A pytest file that talks through
stand-ins has a process of its own, so there the submission damages its own replies.
"""

import argparse
import contextlib
import inspect
import itertools
import json
import random
import sys
import tempfile
import time

from harness import Course

from grader.runtime import engine
from grader.runtime.engine import Grader
from grader.runtime.reports import gradescope, terminal
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.submission import Submission
from grader.staff.build import load_suite

SPEC = """
    title: Fuzzed
    submit: [task.py]
    optional: [test_mine.py]
    provided: [shapes.py]
    requires: ["double(n)", "Tally.add(n)"]
    limits: {import_seconds: 1}
    checks:
      - part: All
        timeout: 0.5
        checks:
          - {name: compared, points: 1, call: mixed(2)}
          - {name: holds, points: 1, call: box(2), holds: is_square(result), picture: str(result)}
          - {name: expected, points: 1, call: double(2), holds: result >= expected > 0}
          - name: raises
            points: 1
            given: {n: "integers(0, 1)"}
            call: half(n)
            raises: ValueError
            error_holds: error.args[0] == "odd" == str(error)
          - {name: unchanged, points: 1, given: &lists {xs: "just([2, 1])"}, call: total(xs),
             unchanged: true}
          - {name: in_place, points: 1, given: *lists, call: order(xs), in_place: [xs]}
          - {name: after, points: 1, given: *lists, call: order(xs), in_place: [xs],
             holds: after.xs == sorted(xs)}
          - {name: prints, points: 1, call: greet(), prints: true}
          - {name: writes, points: 1, call: save()}
          - {name: varies, points: 1, call: chance(), repeat: 3, varies: true, holds: result < 1}
          - {name: iterator, points: 1, call: evens()}
          - {name: driven, points: 1, call: driven(Tally)}
          - name: transcript
            points: 1
            examples: |
              >>> box(2)
              Box(width=2, height=2)
              >>> greet()
              Hello 1.5
              >>> half(1)
              Traceback (most recent call last):
              ValueError
              >>> [double(2), {"a": 0.5}]
              [4, {'a': 0.5}]
          - {name: program, points: 1, program: task.py, runs: [{stdin: "4"}]}
          - {name: forbid, points: 1, forbid: [eval, .lowr]}
          - {name: inside, points: 1, pytest: test_task.py, inside: true, timeout: 2}
          - {name: stand-ins, points: 1, pytest: test_task.py, timeout: 2}
          - {name: own tests, points: 1, student_tests: test_mine.py, timeout: 2,
             faults: &faults [{replace: 2 * n, with: 3 * n, name: Triples}]}
          - {name: own property, points: 1, given: {n: just(1)}, student_property: is_doubled(n),
             about: [double], faults: *faults}
"""
TASK = """
import random
from shapes import Box
def double(n): return 2 * n
def is_doubled(n): return double(n) == n + n
def box(n): return Box(n, n)
def mixed(n): return [{"a": (n, 0.5)}, {n}, b"b", box(n), "two\\nlines", range(n)]
def half(n):
    if n % 2: raise ValueError("odd")
    return n // 2
def total(xs): return sum(xs)
def order(xs): xs.sort()
def greet(): print("Hello", 1.5)
def save():
    with open("out.txt", "w") as file: file.write("saved")
def evens(): yield from [0, 2]
def chance(): return random.random()
class Tally:
    count = 0
    def add(self, n):
        self.count += n
        return self.count
if __name__ == "__main__":
    print(double(int(input("Number? "))))
    save()
"""
REFERENCE = {
    "task.py": TASK,
    "test_mine.py": "from task import double\ndef test_double(): assert double(1) == 2",
    "shapes.py": "import dataclasses\nBox = dataclasses.make_dataclass('Box', ['width', 'height'])"
    "\nBox.__module__ = 'shapes'",
}
STAFF = {
    "helpers.py": "def is_square(box): return box.width == box.height",
    "drivers.py": "from grader import show\ndef driven(kind): show('t'); return kind().add(1)",
    "test_task.py": """
        import pytest, task
        def test_values(capsys):
            task.greet()
            assert task.box(2).width == 2 and task.mixed(1)[1] == {1}
        def test_objects():
            tally, numbers = task.Tally(), [2, 1]
            task.order(numbers)
            assert tally.add(1) == tally.count == numbers[0] and isinstance(tally, task.Tally)
            with pytest.raises(ValueError): task.half(1)
    """,
}
NAMES = "double=box=mixed=half=total=order=greet=save=chance=evens=Tally=is_doubled"
ANSWERS = [
    TASK,
    f"def other(*_): print('x'); return eval('[1, \"a\", object()]')\n{NAMES} = other",
    f"def other(*_): return ''.lowr()\n{NAMES} = other\nif __name__ == '__main__': other()",
    f"def other(a, b, c): pass\n{NAMES} = other",
    "def double(:",
    "import absent",
    "def dubble(n): pass",
    f"class A:\n def lowr(self): pass\ndef other(x=A()): return x.lowr()\n{NAMES} = other",
]
HOSTED = "stand-ins"
FEWER_ANSWERS = {HOSTED: (), "inside": (0, 2, 4), "own tests": (0,)}
"""Which answers are recorded for the checks that start pytest, which is slow."""


def damaged(line, others, chance):
    """The line with one of its parts removed, added or replaced. It must need no global name."""
    import json

    def places(tree):
        keys = tree if isinstance(tree, dict) else range(len(tree)) if type(tree) is list else ()
        for key in keys:
            yield tree, key
            yield from places(tree[key])

    try:
        top, donor = [json.loads(line)], [json.loads(chance.choice(others))]
    except ValueError:
        return line
    junk = [None, True, -1, 0, 10**30, 0.5, float("nan"), float("inf"), "", "x", "\ud800\0", [], {}]
    junk += [[[]], [None], ["x"], "task.py", {"dict": [1, 2]}, {"tuple": []}, {"ref": 0}]
    junk += [{"opaque": ["a", "b"]}, {"int": "f" * 5000}, {"stopped": "time", "frames": [1]}]
    parent, key = chance.choice(list(places(top)))
    donor_parent, donor_key = chance.choice(list(places(donor)))
    kind = chance.randrange(5)
    if kind == 0 and parent is not top:
        del parent[key]
    elif kind == 1 and isinstance(parent, dict):
        parent[str(donor_key)] = donor_parent[donor_key]
    elif kind == 1 and parent is not top:
        parent.insert(key, parent[key])
    elif kind == 2:
        parent[key] = donor_parent[donor_key]
    else:
        parent[key] = chance.choice(junk)
    return json.dumps(top[0], separators=(",", ":")).encode()


class Recorder(Sandbox):
    """A real sandbox that keeps the lines of each job."""

    def __init__(self):
        self.real = open_sandbox(best_method())
        self.method, self.jobs = self.real.method, []

    @contextlib.contextmanager
    def _launch(self, *arguments):
        self.real.preload = self.preload
        with self.real._launch(*arguments) as job:
            lines, read = [], job.line
            self.jobs.append(lines)
            job.line = lambda: lines.append(read()) or lines[-1]
            job.skip = lambda _: False  # so that every line is read, and kept
            yield job

    def close(self):
        self.real.close()


class Player(Sandbox):
    """Runs nothing, and answers each job with the next list of lines."""

    method = best_method()
    jobs = ()

    @contextlib.contextmanager
    def _launch(self, files, memory_mb, deadline, may_signal=True):
        lines = self.jobs.pop(0) if self.jobs else []
        yield PlayedJob([b'{"started":true}', *lines], deadline)

    def close(self):
        pass


class PlayedJob(Job):
    def __init__(self, lines, deadline):
        super().__init__("/nowhere", deadline)
        self.unplayed = lines

    def _read(self):
        if not self.unplayed:
            raise Stopped("ended")
        return self.unplayed.pop(0) + b"\n"


def submission(suite, source):
    return Submission({**suite.reference, "task.py": source.encode()})


def recordings(suite):
    """A check's name, a submission, its jobs' lines after the greeting, and the score."""
    recorder, found = Recorder(), []
    with Grader(suite, recorder) as grader:
        for check, (number, answer) in itertools.product(suite.checks, enumerate(ANSWERS)):
            if number not in FEWER_ANSWERS.get(check.name, range(len(ANSWERS))):
                continue
            recorder.jobs = []
            result = grader.grade(submission(suite, answer), [check.name])
            assert not result.fault, (check.name, answer, result.fault)
            jobs = [lines[1:] for lines in recorder.jobs]
            if any(jobs):
                found.append((check.name, submission(suite, answer), jobs, result.score))
    return found


def damage(jobs, others, chance):
    lines = chance.choice([lines for lines in jobs if lines] or [[b"{}"]])
    place, kind = chance.randrange(len(lines)), chance.randrange(10)
    if kind == 0:
        del lines[place]
    elif kind == 1:
        lines.insert(place, chance.choice(others))
    elif kind == 2:
        lines[place] = lines[place][: chance.randrange(len(lines[place]) + 1)]
    else:
        lines[place] = damaged(lines[place], others, chance)


def fault_of(grader, answer, name):
    """What broke, in grading or in a report. Empty if nothing did."""
    result = grader.grade(answer, [name])
    try:
        json.loads(gradescope.results_json(result))
        terminal.report(result).encode()
    except Exception as error:
        return f"In the report: {error!r}"
    return result.fault


def played_runs(suite, chance):
    """Yields a check's name, a fault or nothing, and the damaged lines, without end."""
    recorded, player = recordings(suite), Player()
    others = sorted({line for _, _, jobs, _ in recorded for lines in jobs for line in lines})
    with Grader(suite, player) as grader:
        # If playing failed by itself, no damaged line would ever be read.
        for name, answer, intact, score in recorded:
            player.jobs = [list(lines) for lines in intact]
            assert grader.grade(answer, [name]).score == score, f"{name} plays back differently"
        while True:
            name, answer, intact, _ = chance.choice(recorded)
            jobs = [list(lines) for lines in intact]
            for _ in range(chance.choice([1, 1, 2, 3])):
                damage(jobs, others, chance)
            player.jobs = list(jobs)
            changed = set().union(*jobs).difference(*intact)
            yield name, fault_of(grader, answer, name), changed


TAMPERING = """
import random, sys
_channel, _chance, _sent = sys.modules["grader.worker.channel"], random.Random({seed}), []
_send, _turn = _channel.send_line, _chance.randrange({turns})
def _tampering(line):
    _sent.append(line)
    _send(damaged(line, _sent, _chance).strip() + b"\\n" if len(_sent) > _turn else line)
_channel.send_line = _tampering
"""


def require_tampering_works(grader, suite):
    """Tampering that changes nothing must cost nothing, and junk must reach the grader."""

    def graded(change):
        source = f"def damaged(line, *_): return {change}" + TAMPERING.format(seed=0, turns=1)
        return grader.grade(submission(suite, source + TASK), [HOSTED])

    intact = graded("line")
    assert all(outcome.passed for outcome in intact.outcomes), terminal.report(intact)
    assert "interfered" in terminal.report(graded("b'junk'"))


def hosted_runs(suite, chance):
    """Like `played_runs`, for the check that has a process of its own."""
    with Grader(suite, best_method()) as grader:
        require_tampering_works(grader, suite)
        while True:
            seed = chance.randrange(10**9)
            source = inspect.getsource(damaged) + TAMPERING.format(seed=seed, turns=14) + TASK
            yield HOSTED, fault_of(grader, submission(suite, source), HOSTED), f"seed {seed}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=sys.maxsize, help="of recorded replies")
    parser.add_argument("--seconds", type=float, default=600, help="for those runs")
    parser.add_argument("--hosts", type=int, default=20, help="runs through stand-ins")
    options = parser.parse_args()
    # Some twenty jobs would each import these anew, which would be much of a short run's time.
    engine.worth_preloading = lambda suite: ["dataclasses", "pytest", "random"]
    chance, faults, count = random.Random(options.seed), {}, 0
    with tempfile.TemporaryDirectory() as folder:
        Course(folder, SPEC, REFERENCE, STAFF)
        suite = load_suite(f"{folder}/assignments/task")
    for runs, most in ((played_runs, options.runs), (hosted_runs, options.hosts)):
        end = time.monotonic() + options.seconds
        with contextlib.closing(runs(suite, chance)) as results:
            for name, fault, lines in itertools.islice(results, most):
                count += 1
                if fault:
                    faults.setdefault((name, fault[:30]), f"{name}: {fault}\n    {lines}"[:600])
                if time.monotonic() > end:
                    break
    print(*faults.values(), f"{count} runs, {len(faults)} kinds of fault", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
