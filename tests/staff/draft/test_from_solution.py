"""`grader new --from` a solution: the unedited draft is fair to right code, and catches wrong."""

import textwrap

import pytest
from harness import Course, grader, write

SOLUTION = textwrap.dedent('''
    """Small things for a shop."""

    def place(price, prices):
        """Where a price belongs among sorted prices: before any equal one.

        >>> place(4, [1, 5])
        1
        """
        return sum(other < price for other in prices)

    def nth_cheapest(prices, n):
        return sorted(prices)[n]

    def divisors(n):
        assert n != 7, "seven is kept for the lecture"
        return [d for d in range(1, n + 1) if n % d == 0]

    def parse(line):
        return int(line.partition("=")[2])

    def helper(): pass

    class Till:
        def __init__(self, cash):
            self.cash = cash
        def pay(self, amount):
            if amount > self.cash:
                raise ValueError(amount)
            self.cash -= amount
        def refill(self, amount):
            self.cash += amount
''')
TESTS = """
    import pytest
    from shop import Till, divisors, nth_cheapest, parse, place

    def test_place():
        assert [place(0, [1, 2, 8]), place(9, []), place(3, [2, 6])] == [0, 0, 1]
    def test_nth():
        assert [nth_cheapest([3, 1, 2], 1), nth_cheapest([5], 0)] == [2, 5]
        assert nth_cheapest([9, 1], 0) == 1
    def test_divisors():
        assert sorted(divisors(6)) == [1, 2, 3, 6] and sorted(divisors(10)) == [1, 2, 5, 10]
        assert list(divisors(1)) == [1]
    def test_parse():
        assert [parse("a=1"), parse("total=25")] == [1, 25]
    def test_till():
        till = Till(5)
        till.refill(1), till.refill(4), till.pay(1), till.pay(3)
        assert till.cash == 6
        with pytest.raises(ValueError):
            Till(2).pay(3)
"""
OTHER_WAYS = """
import bisect, heapq
def place(price, prices): return bisect.bisect_left(prices, price)
def nth_cheapest(prices, n): return heapq.nsmallest(n + 1, prices)[-1]
def divisors(n): return tuple(d for d in range(n, 0, -1) if not n % d)
del helper
"""
# Each passes the tests.
WRONG = {
    "after_equal": "def place(price, prices): return sum(other <= price for other in prices)",
    "squares": "def divisors(n):\n"
    "    small = [d for d in range(1, n + 1) if d * d <= n and n % d == 0]"
    "\n    return [1] if n == 1 else small + [n // d for d in small]",
    "exact_change": "def pay(till, amount):\n    if amount >= till.cash: raise ValueError\n"
    "    till.cash -= amount\nTill.pay = pay",
}


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("draft")
    source = write(folder / "source", {"solution.py": SOLUTION, "test_shop.py": TESTS})
    printed = grader("new", "task", "--from", source, cwd=folder).stdout
    assert sorted(path.name for path in source.iterdir()) == ["solution.py", "test_shop.py"]
    return folder, printed


@pytest.mark.slow
def test_right_code_passes_and_wrong_code_that_passes_the_tests_does_not(drafted):
    course = Course.existing(drafted[0])
    added = {"right": OTHER_WAYS, **WRONG}
    results = course.batch({name: {"shop.py": SOLUTION + code} for name, code in added.items()})
    assert {name: result.failed for name, result in results.items()} == {
        "right": [],
        "after_equal": ["place on drawn inputs"],
        "squares": ["divisors on drawn inputs"],
        "exact_change": ["Till in drawn series"],
    }


@pytest.mark.slow
def test_the_spec_says_what_it_assumes_and_what_it_lacks(drafted):
    folder, printed = drafted
    spec = (folder / "assignments/task/assignment.yaml").read_text()
    for words in (
        "submit: [shop.py]",
        "  - Till.pay(amount)",
        "    visibility: visible\n    examples: |\n      >>> place(4, [1, 5])\n      1\n",
        "# Assumed: from 1 to 8; 0 to 3 items; no item twice; sorted.",
        "n: integers(0, min(len(prices) - 1, 1))",
        "call: sorted(divisors(n))",
    ):
        assert words in spec
    assert "helper" not in spec
    assert "No check was drafted for parse: of `line`" in printed
    assert "divisors on drawn inputs: 9 inputs, such as\n    n=" in printed
    handout = (folder / "assignments/task/README.md").read_text()
    assert "## `place(price, prices)`\n\nWhere a price belongs" in handout


@pytest.mark.parametrize(
    ("solution", "right", "wrong"),
    [
        (
            "def largest(xs: list[int]) -> int: return max(xs)",
            "def largest(xs): return sorted(xs)[-1]",
            "def largest(xs): return xs[-1]",
        ),
        (
            "def longest(words: list[str]) -> str: return max(words, key=len)",
            "def longest(words): return sorted(words, key=len)[-1]",
            "def longest(words): return max(words)",
        ),
    ],
    ids=["type hints", "ties"],
)
@pytest.mark.slow
def test_a_lone_file(tmp_path, solution, right, wrong):
    write(tmp_path, {"task.py": solution})
    grader("new", "task", "--from", "task.py", cwd=tmp_path)
    results = Course.existing(tmp_path).batch({"right": right, "wrong": wrong})
    assert (results["right"].score, results["wrong"].score) == (5, 0)


@pytest.mark.slow
def test_a_question_of_the_build_gets_its_lenient_answer(tmp_path):
    solution = "def largest(xs: list[int]) -> int:\n    xs.sort()\n    return xs[-1]"
    write(tmp_path, {"task.py": solution})
    printed = grader("new", "task", "--from", "task.py", cwd=tmp_path).stdout
    assert "has `changes: []`, which asks least of students" in printed
    assert "    changes: []\n" in (tmp_path / "assignments/task/assignment.yaml").read_text()


@pytest.mark.slow
def test_a_bare_script_gets_a_place_for_examples_and_no_invented_input(tmp_path):
    write(tmp_path, {"task.py": "input()\nprint(input().upper())"})
    printed = grader("new", "task", "--from", "task.py", cwd=tmp_path).stdout
    assert "No input was invented for task.py" in printed
    course, spec = Course.existing(tmp_path), tmp_path / "assignments/task/assignment.yaml"
    assert "given:" not in spec.read_text()
    assert "checks" in course.refusal()
    spec.write_text(spec.read_text().replace("\n#  ", "\n  "))
    assert course.grade("input()\nprint(input()[0].upper())").failed == ["task.py as a program"]


@pytest.mark.slow
def test_a_result_that_nothing_promises_is_not_compared(tmp_path):
    solution = """
        class Lamp:
            def __init__(self, level: int): self._level = level
            def dim(self):
                self._level //= 2
                return True
            def level(self): return self._level
    """
    write(tmp_path, {"task.py": solution})
    grader("new", "task", "--from", "task.py", cwd=tmp_path)
    answers = {"right": solution.replace("True", "self"), "wrong": solution.replace("//=", "-=")}
    results = Course.existing(tmp_path).batch(answers)
    assert (results["right"].score, results["wrong"].score) == (5, 0)


def test_nothing_is_written_where_nothing_can_be_drafted(tmp_path):
    write(tmp_path, {"task.py": "def f(x): return x"})
    done = grader("new", "task", "--from", "task.py", cwd=tmp_path, status=2)
    assert "`x` has no type hint" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["task.py"]


@pytest.mark.slow
def test_constants_that_the_tests_use_by_name_may_have_other_values(tmp_path):
    solution = """
        NORTH, EAST, SOUTH, WEST = range(4)
        def turn(way): return (way + 1) % 4
        def way_to(x): return EAST if x > 10 else WEST
    """
    tests = """
        from task import *
        def test_turn():
            assert [turn(way) for way in (NORTH, EAST, SOUTH, WEST)] == [EAST, SOUTH, WEST, NORTH]
        def test_way_to():
            assert [way_to(x) for x in (5, 8, 13, 20)] == [WEST, WEST, EAST, EAST]
    """
    letters = """
        NORTH, EAST, SOUTH, WEST = "NESW"
        def turn(way): return "ESWN"["NESW".index(way)]
        def way_to(x): return "WE"[x > 10]
    """
    write(tmp_path / "mine", {"task.py": solution, "test_task.py": tests})
    assert "by the name `" in grader("new", "task", "--from", "mine", cwd=tmp_path).stdout
    assert not Course.existing(tmp_path).grade(letters).failed
