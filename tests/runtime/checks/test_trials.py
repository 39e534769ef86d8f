"""The rules that `call`, `object` and `examples` share: rounding, effects and common keys."""

import pytest
from harness import Course

SPEC = """
    title: Trials
    submit: [task.py]
    checks:
      - name: share
        points: 1
        given: {whole: "sampled_from([8, 40, 50, 200])", part: "integers(0, whole)"}
        call: share(part, whole)
      - name: floor
        points: 1
        given: {part: "integers(0, 100)"}
        call: floor(part, 100)
      - {name: fixed, points: 1, call: "floor(57, 100), share(23, 40)"}
      - name: shown
        points: 1
        examples: |
          >>> floor(57, 100)
          56
      - name: boundary
        points: 1
        given: {part: "integers(0, 20)"}
        call: is_enough(part, 20)
      - name: tank
        points: 1
        object: Tank()
        steps: [it.fill(litres), it.drain(litres)]
        given: {litres: "integers(1, 9).map(lambda n: n / 10)"}
        cases: 60
      - name: words
        object: Words("w.txt")
        files: {w.txt: list('abc')}
        steps: [it.show(), it.count(extra)]
        given: {extra: "lists(just('a'))"}
        cases: 20
        match: words
        prints: true
        unchanged: [extra]
        holds:
          - {name: counts, points: 1, holds: result == expected}
          - {name: whole, points: 1, holds: "type(result) != float"}
      - name: read
        points: 1
        files: {w.txt: "['x', 'y']"}
        examples: |
          >>> Words("w.txt").count([])
          2
"""
REFERENCE = """
def share(part, whole): return round(part / whole * 100)
def floor(part, whole): return int(part / whole * 100)
def is_enough(part, whole): return part / whole >= 0.75
class Tank:
    def __init__(self): self.level = 0.0
    def fill(self, litres): self.level += litres
    def drain(self, litres):
        if litres > self.level: raise ValueError
        self.level -= litres
class Words:
    def __init__(self, path): self.words = open(path).read().split()
    def show(self): print(", ".join(self.words))
    def count(self, extra): return len(self.words + extra)
"""
EXACT = """
from fractions import Fraction
def share(part, whole): return round(Fraction(100 * part, whole))
def floor(part, whole): return 100 * part // whole
def is_enough(part, whole): return 4 * part >= 3 * whole
class Tank:
    def __init__(self): self.tenths = 0
    def fill(self, litres): self.tenths += round(10 * litres)
    def drain(self, litres):
        if round(10 * litres) > self.tenths: raise ValueError
        self.tenths -= round(10 * litres)
Words.show = lambda self: print(*self.words, sep="\\n")
"""
WRONG = {
    "cuts": ("def share(part, whole): return 100 * part // whole - 1", ["share", "fixed"]),
    "strict": ("def is_enough(part, whole): return part / whole > 0.75", ["boundary"]),
    "never_refuses": ("Tank.drain = lambda self, litres: None", ["tank"]),
    "silent": ("Words.show = lambda self: None", ["words"]),
    "spoils": ("Words.count = lambda self, x: x.extend(self.words) or len(x)", ["words"]),
    "floats": ("Words.count = lambda self, x: len(self.words + x) / 1", ["words"]),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("trials"), SPEC, REFERENCE)
    answers = {name: REFERENCE + text for name, (text, _) in WRONG.items()}
    return course.batch({"exact": REFERENCE + EXACT, **answers})


def test_exact_arithmetic_passes_against_a_reference_in_floats(results):
    assert results["exact"].failed == []


@pytest.mark.parametrize("name", WRONG)
def test_wrong_code_fails_just_its_checks(results, name):
    assert results[name].failed == WRONG[name][1]


def test_an_objects_named_conditions_have_their_own_points(results):
    assert results["floats"].tests["words"]["score"] == 1
    assert results["silent"].tests["words"]["score"] == 0


def one_call(folder, body, line=""):
    spec = f"""
        title: Effects
        submit: [task.py]
        checks:
          - name: f
            points: 1
            cases: 8
            given: {{xs: "lists(integers(0, 9), min_size=2)"}}
            call: f(xs)
            {line}
    """
    return Course(folder, spec, f"def f(xs): {body}")


@pytest.mark.parametrize(
    ("body", "without_it", "must", "need_not"),
    [
        ("return xs.pop()", "return xs[-1]", 'changes: ["xs"]', "changes: []"),
        ("print(xs); return 1", "return 1", "prints: true", "prints: false"),
        ("open('log', 'w').write('a'); return xs", "return xs", "writes: true", "writes: false"),
    ],
    ids=["changes", "prints", "writes"],
)
@pytest.mark.slow
def test_staff_are_asked_about_a_further_effect(tmp_path, body, without_it, must, need_not):
    question = one_call(tmp_path, body).refusal()
    assert must in question and need_not in question
    for line, score in ((must, 0), (need_not, 1)):
        graded = one_call(tmp_path / str(score), body, line).grade(
            f"def f(xs): {without_it}", "--no-shrink"
        )
        assert graded.score == score


@pytest.mark.slow
def test_nobody_is_asked_about_a_scratch_file(tmp_path):
    course = one_call(tmp_path, "print(xs, file=open('x', 'w'), flush=True); return [*open('x')]")
    assert course.grade("def f(xs): return [f'{xs}\\n']").score == 1


@pytest.mark.slow
def test_a_file_that_is_named_like_a_temporary_one_counts(tmp_path):
    course = one_call(tmp_path, "import tempfile; tempfile.mkstemp(); open('tmp_abcdefg', 'w')")
    assert course.grade("def f(xs): pass", "--no-shrink").score == 0
    assert course.grade("def f(xs): open('tmp_abcdefg', 'w')").score == 1
