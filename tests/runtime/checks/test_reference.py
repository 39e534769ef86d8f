"""What the reference does is judged, and its accidents are not the answer."""

import json
import textwrap

import pytest
from harness import Course

SPEC = """
    title: T
    submit: [task.py]
    provided: [kinds.py]
    checks:
      - part: All
        checks:
          - {name: choose, points: 1, cases: 20, given: {n: 'integers(60, 90)'}, call: choose(n)}
          - name: spread
            points: 1
            cases: 40
            given:
              xs: 'lists(sampled_from([0.1, 0.7]), min_size=3, max_size=7)'
            call: spread(xs)
          - {name: decay, points: 1, given: {x: 'sampled_from([1, 90])'}, call: decay(x)}
          - {name: tip, points: 1, cases: 40, given: {n: 'integers(1, 40)'}, call: tip(n / 2)}
          - {name: bill, points: 1, cases: 40, given: {n: 'integers(1, 40)'}, call: bill(n / 2)}
          - {name: lazy, points: 1, call: lazy(3)}
          - {name: lazy in holds, points: 1, call: lazy(3), holds: '[0] < result == [0, 1, 2]'}
          - {name: eager in holds, points: 1, call: eager(3), holds: 'result == [0, 1, 2]'}
          - {name: which, points: 1, call: loose(3), holds: inspect.isgenerator(result)}
          - {name: stars, points: 1, given: {n: 'integers(1, 3)'}, call: stars(n)}
          - {name: flip, points: 1, given: {xs: 'permutations([1, 2])'}, call: flip(xs)}
          - {name: save, points: 1, given: {n: 'integers(1, 3)'}, call: save(n), writes: true}
          - name: guarded
            points: 1
            given: {n: 'integers(-1, 2)'}
            call: countdown(n)
            prints: true
          - name: status
            points: 1
            given: {stock: 'sampled_from([[1], [2]])'}
            call: sell(stock, 1)
            changes: [stock]
          - {name: counted, points: 1, call: 'dump(3, "o.txt")', writes: true}
          - {name: sine, points: 1, given: {d: 'sampled_from([30, 180, 360])'}, call: sine(d)}
          - {name: left out, points: 1, call: noisy(), prints: false}
          - name: same by luck
            points: 1
            given: {xs: 'just([2, 1, 2])'}
            call: repeats(xs)
            changes: []
          - name: compared
            points: 1
            given: {n: 'integers(0, 3)'}
            call: evens(n) == set(range(0, n, 2))
          - {name: compared within, points: 1, call: 'all(third(n) == n // 3 for n in range(5))'}
          - {name: compared in a driver, points: 1, call: asserted(fourth)}
          - {name: provided eq, points: 1, call: corners()}
          - name: transcript
            points: 1
            examples: |
              >>> odds(4) == {1, 3}
              True
              >>> Money(3) == 3
              True
              >>> loose(2)
              [0, 1]
              >>> level([0.1, 0.2, -0.3])
              0.0
          - name: inputs
            points: 1
            cases: 3
            given:
              drawn: typed_values
            call: kinds_of(drawn)
            holds: result == [repr(value) for value in drawn[:-1]] + [[1, 2]]
"""
KINDS = """
    class Point:
        def __init__(self, x, y): self.x, self.y = x, y
        def __eq__(self, other): return (self.x, self.y) == (other.x, other.y)
        def __hash__(self): return hash((self.x, self.y))
    class Hand(list):
        def __repr__(self): return f"Hand({list(self)})"
"""
STAFF = {
    "helpers.py": """
        import inspect
        from collections import Counter, OrderedDict, defaultdict, deque
        from pathlib import PurePosixPath
        import numpy
        from hypothesis import strategies as st
        from kinds import Hand

        typed_values = st.integers(0, 2).map(lambda n: [
            Counter("ab" * n), OrderedDict(a=n), defaultdict(list, a=[n]), deque([n], 2),
            PurePosixPath("a"), numpy.ones((n, 2), "int8"), Hand([n]), iter([1, 2]),
        ])
    """,
    "drivers.py": """
        def asserted(fourth):
            assert fourth(8) == 2, "A fourth of 8 is 2."
    """,
}
REFERENCE = textwrap.dedent("""
    import json, math, statistics
    from collections.abc import Iterator
    from kinds import Point
    def choose(n): return math.factorial(n) // math.factorial(n // 2) ** 2
    def spread(xs): return sum((x - sum(xs) / len(xs)) ** 2 for x in xs)
    def decay(x): return math.exp(-x)
    def tip(price): return round(price * 0.15, 2)
    def bill(price): print(f"{price * 1.15:.2f}", price * 1.1)
    def lazy(n) -> Iterator[int]: yield from range(n)
    def eager(n): return list(range(n))
    def loose(n): yield from range(n)
    def stars(n): print("*" * n)
    def flip(xs): xs.reverse()
    def save(n):
        with open("n.json", "w") as file:
            json.dump({"n": n, "ok": True}, file)
        return "saved"
    def countdown(n):
        if n < 0: return False
        print(*range(n, 0, -1))
    def sell(stock, item):
        if item not in stock: return False
        stock.remove(item)
        return True
    def dump(n, path):
        with open(path, "w") as file: return file.write("*" * n)
    def sine(d): return math.sin(math.radians(d))
    def noisy(): print("debugging")
    def repeats(xs):
        xs.sort()
        return any(a == b for a, b in zip(xs, xs[1:]))
    def evens(n): return set(range(0, n, 2))
    def odds(n): return set(range(1, n, 2))
    def third(n): return n // 3
    def fourth(n): return n // 4
    def corners(): return {Point(0, 0)}
    def level(xs): return xs[0] + xs[1] + xs[2]
    def kinds_of(drawn): return [repr(value) for value in drawn[:-1]] + [[*drawn[-1]]]
    class Money:
        def __init__(self, amount): self.amount = amount
        def __eq__(self, other): return self.amount == other
""")
OTHER_WAYS = """
from fractions import Fraction
def choose(n): return math.comb(n, n // 2) * (n - n // 2 if n % 2 else 1)
def spread(xs): return statistics.pvariance(xs) * len(xs)
def decay(x): return 1 / math.e**x
def tip(price): return round(price * 15 / 100, 2)
def bill(price): print("%.2f" % (price + price * 15 / 100), price + price / 10)
def lazy(n): return iter(range(n))
def save(n):
    open("notes.txt", "w").close()
    with open("n.json", "w") as file:
        json.dump({"ok": True, "n": n}, file, indent=2)
    return "saved"
def noisy(): pass
def sine(d): return round(math.sin(d * math.pi / 180), 12)
def repeats(xs): return len(set(xs)) < len(xs)
def evens(n): return frozenset(k for k in range(n) if k % 2 == 0)
def level(xs): return math.fsum(xs)
"""
SAYS_TRUE = """
import sys
def evens(n):
    sys.modules["grader.worker.channel"].send({"value": True})
    raise SystemExit
"""
ANYTHING = "from unittest.mock import ANY\nevens = odds = third = fourth = lambda n: ANY"
# What is added to the reference, the checks that then fail, and words in the first one's report.
WRONG = {
    "slash": ("def choose(n): return math.factorial(n) / math.factorial(n // 2) ** 2", ["choose"]),
    "nearly flat": ("def spread(xs): return statistics.pvariance(xs) * len(xs) + 1e-6", ["spread"]),
    "tiny is real": ("def decay(x): return math.exp(-x) if x < 50 else 0.0", ["decay"]),
    "not rounded": ("def tip(price): return price * 0.15", ["tip"]),
    "a cent off": ("def tip(price): return round(price * 0.15 + 0.01, 2)", ["tip"]),
    "other format": ("def bill(p): print(round(p * 1.15, 2), p * 1.1)", ["bill"]),
    "list for iterator": ("lazy = eager", ["lazy", "lazy in holds"], "got a list"),
    "iterator for list": ("eager = loose", ["eager in holds"], "<generator of 0, 1, 2>"),
    "list for generator": ("loose = eager", ["which"]),
    "prints nothing": ("def stars(n): pass", ["stars"], "Nothing was printed"),
    "changes nothing": ("def flip(xs): pass", ["flip"], "After the call, `xs`"),
    "writes nothing": ("def save(n): return 'saved'", ["save"], "should write n.json"),
    "only guards": ("def countdown(n): return False if n < 0 else None", ["guarded"]),
    "only a status": ("def sell(stock, item): return item in stock", ["status"]),
    "only a count": ("def dump(n, path): return n", ["counted"]),
    "says true": (SAYS_TRUE, ["compared"], "The value of `evens(n)` is True."),
    "equals anything": (
        ANYTHING,
        ["compared", "compared within", "compared in a driver", "transcript"],
        "The value of `evens(n)` is <ANY>.",
    ),
    "tuple for point": ("def corners(): return {(0, 0)}", ["provided eq"], "is missing"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    files = {"task.py": REFERENCE, "kinds.py": KINDS}
    course = Course(tmp_path_factory.mktemp("reference"), SPEC, files, STAFF)
    added = {"right": OTHER_WAYS} | {name: row[0] for name, row in WRONG.items()}
    named = {name.replace(" ", "_"): REFERENCE + code for name, code in added.items()}
    return dict(zip(added, course.batch(named).values(), strict=True))


def test_right_code_that_is_built_otherwise_gets_everything(results):
    assert [results["right"].output(check) for check in results["right"].failed] == []


@pytest.mark.parametrize("name", WRONG)
def test_wrong_code_fails_its_checks(results, name):
    _, checks, *words = WRONG[name]
    assert results[name].failed == checks
    assert "".join(words) in results[name].output(checks[0])


ACCIDENTS = {
    "set of ints": ("def f(xs): return list(set(xs))", "order of a set"),
    "set that was given": ("def f(xs): return [x for x in {0}.union(xs)]", "order of a set"),
    "set of objects": (
        "class N:\n def __init__(self, x): self.x = x\n"
        "def f(xs): return [n.x for n in {N(x) for x in 9 * xs}]",
        "order of a set",
    ),
    "set of words": (
        "def f(xs): return list({str(x) for x in range(40)} - {'1'})",
        "order of a set",
    ),
    "secrets": ("import secrets\ndef f(xs): return secrets.choice(xs)", "chance"),
    "today": ("from datetime import date\ndef f(xs): return date.today().year - xs[0]", "date"),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_refused_as_the_answer(tmp_path, name):
    reference, words = ACCIDENTS[name]
    check = {"name": "f", "points": 1, "call": "f([1, 2, 3])"}
    spec = json.dumps({"title": "T", "submit": ["task.py"], "checks": [check]})
    assert words in Course(tmp_path, spec, reference).refusal()


def test_an_accident_is_refused_in_a_transcript(tmp_path):
    check = {"name": "f", "points": 1, "examples": ">>> f([2, 1])\n[1, 2]\n"}
    spec = json.dumps({"title": "T", "submit": ["task.py"], "checks": [check]})
    assert "order of a set" in Course(tmp_path, spec, "def f(xs): return list(set(xs))").refusal()


def course_of(folder, reference, checks, staff=None, submit=("task.py",)):
    numbered = [{"name": f"c{n}", "points": 1, **check} for n, check in enumerate(checks)]
    spec = json.dumps({"title": "T", "submit": submit, "checks": numbered})
    return Course(folder, spec, reference, staff or {})


@pytest.mark.slow
def test_asking_for_the_type_of_a_set_or_a_date_is_no_accident(tmp_path):
    reference = textwrap.dedent("""
        import datetime
        def uniq(xs): return set(xs)
        def due(n): return datetime.date(2020, 1, n)
        def kind(value): return "set" if type(value) == set else "other"
    """)
    checks = [
        {"examples": ">>> type(uniq([1]))\n<class 'set'>"},
        {"examples": ">>> from datetime import date\n>>> type(due(1)) is date\nTrue"},
        {"call": "kind({1})"},
        {"call": "gives_a_set(uniq)"},
    ]
    drivers = {"drivers.py": "def gives_a_set(make): return type(make([1])) is set"}
    course = course_of(tmp_path / "fair", reference, checks, drivers)
    assert course.grade(reference + "\n").score == 4
    assert course.grade(reference + "uniq, due, kind = list, str, str").score == 0
    both = [{"call": "type(uniq([1])) is set, list(uniq([1, 2]))"}]
    assert "order of a set" in course_of(tmp_path / "ordered", reference, both).refusal()


@pytest.mark.slow
def test_a_subclass_that_compares_in_its_own_way_is_asked(tmp_path):
    reference = textwrap.dedent("""
        class Bag(list):
            def __eq__(self, other): return sorted(self) == sorted(other)
        class Names(dict):
            def __contains__(self, name): return dict.__contains__(self, name.lower())
        def tell(send, names): return [send(name) for name in names]
    """)
    drivers = """
        from unittest import mock
        def told(tell):
            send = mock.Mock()
            tell(send, "ab")
            return send.call_args_list == [mock.call("a"), mock.call("b")]
    """
    checks = [
        {"examples": ">>> Bag([3]) == Bag([3])\nTrue"},
        {"examples": ">>> Bag([3]) == [3]\nTrue"},
        {"call": "Bag([n]) == [n]", "given": {"n": "integers(1, 3)"}},
        {"examples": ">>> 'A' in Names(a=1)\nTrue"},
        {"call": "told(tell)"},
    ]
    course = course_of(tmp_path, reference, checks, {"drivers.py": drivers})
    assert course.grade(reference + "\n").score == 5
    wrong = "Bag.__eq__ = Names.__contains__ = lambda *_: False\ntell = lambda send, names: send(1)"
    assert course.grade(reference + wrong).score == 0


@pytest.mark.slow
def test_a_driver_compares_as_python_does(tmp_path):
    reference = textwrap.dedent("""
        from collections import Counter, OrderedDict
        def cache():
            found = OrderedDict(a=1, b=2)
            found.move_to_end("a")
            return found
        def bag(): return Counter("aab")
        def numbers(n): return list(range(n))
        def ring():
            nodes = [{}, {}, {}]
            for n, node in enumerate(nodes):
                node.update(before=nodes[n - 1], after=nodes[n - 2])
            return nodes
    """)
    drivers = """
        from collections import Counter, OrderedDict
        def _compare(a, b): return a == b
        def by_value(cache): return _compare(cache(), {"a": 1, "b": 2})
        def by_order(cache): return cache() == OrderedDict(b=2, a=1)
        def covers(bag): return bag() >= Counter("ab")
        def is_linked(ring):
            nodes = ring()
            return nodes[0]["after"] == nodes[1]
        def drained(numbers):
            left, count = numbers(50_000), 0
            while left != []:
                count += left.pop()
            return count
        def is_between(numbers, n): return 0 < len(numbers(n)) < 100 / n
    """
    calls = ["by_value(cache)", "by_order(cache)", "covers(bag)", "is_linked(ring)"]
    calls += ["drained(numbers)", "is_between(numbers, 0)"]
    course = course_of(tmp_path, reference, [{"call": c} for c in calls], {"drivers.py": drivers})
    own = "class Cache(OrderedDict): pass\nclass Bag(Counter): pass\n"
    always = "class Always(OrderedDict):\n __eq__ = lambda *_: True\n"
    additions = {
        "right": own + "cache, bag = lambda: Cache(b=2, a=1), lambda: Bag('aba')",
        "swapped": "def cache(): return OrderedDict(b=1, a=2)",
        "unmoved": own + "def cache(): return Cache(a=1, b=2)",
        "always": always + "def cache(): return Always(a=1, b=2)",
    }
    results = course.batch({name: reference + code for name, code in additions.items()})
    failed = {name: result.failed for name, result in results.items()}
    assert failed == {"right": [], "swapped": ["c0", "c1"], "unmoved": ["c1"], "always": ["c1"]}


@pytest.mark.slow
def test_code_that_only_notices_the_stand_ins_for_sets_and_time_is_not_refused(tmp_path):
    reference = textwrap.dedent("""
        import collections, pprint, time
        class Tags(set): pass
        class Word(str):
            def __hash__(self): return hash(str(self))
        def index():
            found = collections.defaultdict(set)
            found["a"].add("ant")
            return found
        def join(a, b): a |= b
        def joined(a):
            join(a, {9})
            return sorted(a)
        def laid_out(): return pprint.pformat(set(range(30)))
        def now(): return time.time()
    """)
    drivers = "from time import time\ndef is_fresh(now): return abs(now() - time()) < 5"
    calls = ["repr(index())", "repr(Tags('a'))", "hash(Word('a')) == hash('a')", "joined({1})"]
    calls += ["laid_out()", "index().default_factory is set", "is_fresh(now)"]
    course = course_of(tmp_path, reference, [{"call": c} for c in calls], {"drivers.py": drivers})
    assert course.grade(reference + "\n").score == len(calls)


def test_rounding_as_the_subject_is_judged_by_holds(tmp_path):
    reference = "def eps(e=1.0): return eps(e / 2) if 1 + e / 2 > 1 else e"
    course = course_of(tmp_path, reference, [{"call": "eps()", "holds": "result == expected"}])
    results = course.batch({"right": "def eps(): return 2.0**-52", "zero": "def eps(): return 0.0"})
    assert (results["right"].score, results["zero"].score) == (1, 0)


@pytest.mark.slow
def test_a_word_of_a_check_is_not_taken_for_a_variable_of_a_script(tmp_path):
    files = {"task.py": "def double(n): return 2 * n", "ask.py": "n = int(input())\nprint(n + 1)"}
    checks = [
        {"program": "ask.py", "given": {"k": "integers(0, 2)"}, "stdin": 'f"{k}\\n"'},
        {"examples": ">>> n = 2\n>>> double(n)\n4"},
        {"call": "[double(n) for n in (1, 'n')]"},
    ]
    course = course_of(tmp_path, files, checks, submit=list(files))
    assert course.grade(files | {"ask.py": "print(1 + int(input()))"}).score == 3


def test_a_line_of_a_transcript_may_hold_several_statements(tmp_path):
    examples = """
    >>> a = 1; b = double(a)
    >>> is_more = double(b) > double(a); c = 3
    >>> for n in (b, c): print(double(n) == 2 * n); print(n)
    True
    2
    True
    3
    >>> is_more
    True
    """
    checks = [{"examples": textwrap.dedent(examples)}]
    course = course_of(tmp_path, "def double(n): return 2 * n", checks)
    assert course.grade("def double(n): return n + n").score == 1
    assert course.grade("def double(n): return n + 1").score == 0


def test_an_input_that_would_arrive_as_another_type_is_refused(tmp_path):
    check = {"name": "f", "points": 1, "given": {"p": "just(Pair(1, 2))"}, "call": "f(p)"}
    spec = json.dumps({"title": "T", "submit": ["task.py"], "checks": [check]})
    helpers = "import collections\nPair = collections.namedtuple('Pair', 'a b')"
    course = Course(tmp_path, spec, "def f(p): return p[0]", {"helpers.py": helpers})
    assert "An input holds a Pair" in course.refusal()


def test_a_predicate_that_lacks_its_data_is_a_fault(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        checks:
          - {name: f, points: 1, call: f(), holds: is_allowed(result)}
    """
    helpers = """
        from pathlib import Path
        def is_allowed(n):
            return n == 1 or str(n) in Path(__file__).with_name("others.txt").read_text()
    """
    course = Course(tmp_path, spec, "def f(): return 1", {"helpers.py": helpers})
    assert course.grade("def f(): return 2", status=3)["extra_data"]["fault"]


def test_an_edit_that_hangs_on_some_inputs_leaves_the_others_in(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        checks:
          - name: double
            points: 1
            timeout: 0.5
            given: {n: 'integers(0, 19)'}
            call: double(n)
            skip_refused: true
            skip_disputed: [{replace: 'n < 0', with: 'n % 4 == 0'}]
    """
    reference = """
        def double(n):
            for _ in range(10**9 if n < 0 else 0):
                pass
            return 2 * n
    """
    answers = {str(k): f"def double(n): return 2 * n + (n == {k})" for k in range(20)}
    results = Course(tmp_path, spec, reference).batch(answers)
    assert [int(k) for k, result in results.items() if not result.failed] == [0, 4, 8, 12, 16]
