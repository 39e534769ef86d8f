"""How values compare, and how provided types travel, through the real sandbox."""

import json

import pytest
from harness import Course

SHAPES = """
    import enum
    from dataclasses import dataclass, field
    from typing import NamedTuple

    class Colour(enum.Enum):
        RED = 1
        BLUE = 2

    class Level(enum.IntEnum):
        LOW = 1

    class Point(NamedTuple):
        x: int
        y: int

    @dataclass(frozen=True, slots=True)
    class Card:
        rank: int
        colour: Colour
        note: str = field(default="", compare=False)

    @dataclass
    class Other:
        rank: int
        colour: Colour

    class Node:
        def __init__(self, value, next=None):
            self.value, self.next = value, next

    def chain(values, loop=False):
        head = last = Node(values[0])
        for value in values[1:]:
            last.next = last = Node(value)
        last.next = head if loop else None
        return head
"""
PRELUDE = """
from collections import *
from decimal import Decimal
from fractions import Fraction
from itertools import count
from shapes import *
nan = float("nan")
class Agreeable(list):
    __eq__ = lambda *_: True
class Anything:
    __eq__ = lambda *_: True
def np():
    import numpy
    return numpy
"""
# The expected value, the student's, and the report's words if they differ.
ROWS = [
    ("{1: 2, 3: 4}", "{3: 4, 1: 2}", None),
    ("{0, 8}", "{8, 0}", None),
    ("{1, 2}", "{1}", "2 is missing."),
    ("{'a': 1}", "{'a': 1, 'b': 2}", "'b' should not be there."),
    ("{n / 10 for n in range(900)}", "{n * 0.1 + n * 1e-12 for n in range(900)}", None),
    ("{(0.3, 'a'): 1}", "{(0.1 + 0.2, 'a'): 1}", None),
    ("True", "1", "Expected a bool, got an int."),
    ("[1]", "[True]", "At [0]: expected an int, got a bool."),
    ("{1}", "{True}", "1 is missing."),
    ("[1]", "[Fraction(1)]", "expected an int, got a Fraction."),
    ("[1, 2]", "(1, 2)", "Expected a list, got a tuple."),
    ("1", "1.0", None),
    ("'$0.00'", "'$-0.00'", None),
    ("3", "0.1 * 3 * 10", "3.0000000000000004"),
    ("(2**60 + 1, 0.5)", "(2.0**60, 0.5)", "At [0]"),
    ("[3, 0.5]", "[0.1 * 3 * 10, 0.5]", None),
    ("0.3", "0.1 + 0.2", None),
    ("1.0", "1.000001", "1.000001"),
    ("10**12", "10**12 + 1", "1000000000001"),
    ("[nan, Decimal('nan')]", "[nan, Decimal('nan')]", None),
    ("1.0", "nan", "nan"),
    ("nan", "1.0", "nan"),
    ("[1]", "Agreeable([1])", None),
    ("[1]", "Agreeable([2])", "At [0]: expected 1, got 2."),
    ("1", "Anything()", "got an Anything."),
    ("{'a': 2}", "Counter('aa')", None),
    ("[(1, 2), 1]", "[Point(1, 2), Level.LOW]", None),
    ("(1, 2)", "namedtuple('Own', 'a b')(1, 2)", None),
    ("[True, 2, [[0.5]]]", "[np().True_, np().int8(2), np().array([[0.5]])]", None),
    ("[0, 1]", "(n for n in range(2))", "Expected a list, got a generator."),
    ("[[0]]", "[{0: 1}.keys()]", "At [0]: expected a list, got a dict_keys."),
    ("iter([0, 1])", "(n for n in range(2))", None),
    ("iter([0, 1])", "[0, 1]", None),
    ("iter([0, 1])", "map(abs, [0, 2])", "At [1]: expected 1, got 2."),
    ("[0, 1]", "count()", "never ends"),
    ("Point(1, 2)", "(1, 2)", "Expected a Point, got a tuple."),
    ("Colour.RED", "Colour.BLUE", "Got:      Colour.BLUE"),
    ("{Card(1, Colour.RED)}", "{Card(1, Colour.RED, 'not compared')}", None),
    ("Card(1, Colour.RED)", "Card(2, Colour.RED)", "At .rank: expected 1, got 2."),
    ("Card(1, Colour.RED)", "Other(1, Colour.RED)", "Expected a Card, got an Other."),
    ("chain([1] * 3000)", "chain([1.0] * 3000)", None),
    ("chain([1] * 3000)", "chain([1] * 2999 + [2])", ".next.value: expected 1, got 2."),
    ("chain([1, 2], True)", "chain([1.0, 2], True)", None),
    ("chain([1, 2])", "chain([1, 2], True)", "At .next.next: expected None, got a Node."),
    ("[0] * 50_000", "[0] * 25_000 + [7] + [0] * 24_999", "At [25000]: expected 0, got 7."),
    ("'ab' * 5000", "'ab' * 4000 + 'X'", "ababX'"),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    checks = [{"name": f"v{n}", "points": 1, "call": f"v{n}()"} for n in range(len(ROWS))]
    spec = {"title": "T", "submit": ["task.py"], "provided": ["shapes.py"], "checks": checks}
    reference, student = (
        PRELUDE + "".join(f"def v{n}(): return {row[side]}\n" for n, row in enumerate(ROWS))
        for side in (0, 1)
    )
    files = {"task.py": reference, "shapes.py": SHAPES}
    return Course(tmp_path_factory.mktemp("values"), json.dumps(spec), files).grade(student)


@pytest.mark.parametrize("n", range(len(ROWS)), ids=[f"{a} : {b}" for a, b, _ in ROWS])
def test_comparison(results, n):
    words, output = ROWS[n][2], results.output(f"v{n}")
    assert results.tests[f"v{n}"]["score"] == (words is None), output
    assert (words or "") in output
    assert len(output) < 600


@pytest.mark.slow
def test_provided_types_are_inputs(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        provided: [shapes.py]
        checks:
          - name: cards
            points: 1
            cases: 10
            given:
              card: builds(Card, integers(0, 3), sampled_from(Colour))
              point: builds(Point, integers(0, 1), just(0))
            call: move(card, point)
            holds: result.colour is card.colour and result == expected
          - name: chains
            points: 2
            given:
              size: sampled_from([1, 2, 3000])
              head: booleans().map(lambda loop:chain(range(size), loop))
            call: length(head)
            holds: result == size
            unchanged: true
          - name: transcript
            points: 4
            examples: |
              >>> corners()
              {Point(x=0, y=0): 1, Point(x=1, y=1): 2}
    """
    answer = """
        from shapes import *
        def move(card, point):
            return Card(card.rank + point.x, card.colour)
        def length(head):
            node, count = head.next, 1
            while node not in (None, head):
                node, count = node.next, count + 1
            return count
        def corners():
            return {Point(0, 0): 1, Point(1, 1): 2}
    """
    course = Course(tmp_path, spec, {"task.py": answer, "shapes.py": SHAPES})
    reordered = answer.replace("Point(0, 0): 1, Point(1, 1): 2", "Point(1, 1): 2, Point(0, 0): 1")
    wrong = answer.replace("+ point.x", "").replace("return count", "head.value = 9; return count")
    results = course.batch(
        {"right": {"task.py": reordered, "shapes.py": "raise SystemExit"}, "wrong": wrong}
    )
    assert (results["right"].score, results["wrong"].score) == (7, 4)
    assert "), Point(x=1, y=0))" in results["wrong"].output("cards")
    assert "head = Node(value=0, next=" in results["wrong"].output("chains")
