"""A student's own objects compared by `fields`, and functions as inputs."""

import pytest
from harness import Course

SPEC = """
title: Chains
submit: [task.py]
checks:
  - name: chain
    points: 1
    cases: 30
    given: {items: lists(integers())}
    call: chain(items)
    fields: {Node: [value, next]}
  - name: long chain
    points: 1
    call: chain(list(range(3000)))
    fields: {Node: [value, next]}
    holds: result.next.value == 1
  - name: pile
    points: 1
    cases: 20
    object: Pile()
    steps: [it.push(item), it.keep(test)]
    observe: [it.head]
    fields: {Node: [value, next]}
    given:
      item: integers()
      test: tests()
  - name: mapped
    points: 1
    cases: 40
    given:
      items: lists(integers(), min_size=1)
      f: |
        sampled_from([lambda x: x + 1, lambda x: x - 1, abs, str, operator.neg])
    call: mapped(f, items)
    unchanged: true
  - name: closures
    points: 1
    cases: 20
    given:
      f: |
        integers(1, 9).map(lambda n: lambda x: math.gcd(x, 6) - n)
    call: mapped(f, [4])
    holds: result == [f(4)]
  - name: arbitrary
    points: 1
    cases: 20
    given:
      f: |
        functions(like=lambda x: 0, returns=integers(), pure=True)
    call: mapped(f, [1, 2, 3])
"""
HELPERS = '''
import math
import operator

from hypothesis import strategies as st

LIMIT = 2


def is_even(number: int) -> bool:
    """Whether it is."""
    return number % 2 == 0


def tests():
    return st.sampled_from([is_even, lambda n: n > LIMIT, lambda n: not is_even(n)])
'''
REFERENCE = """
class Node:
    def __init__(self, value, next):
        self.value, self.next = value, next

def chain(items):
    head = None
    for item in reversed(items):
        head = Node(item, head)
    return head

def mapped(f, items):
    return [f(item) for item in items]

class Pile:
    def __init__(self):
        self.items = []
    def push(self, item):
        self.items.insert(0, item)
    def keep(self, test):
        self.items = [item for item in self.items if test(item)]
    @property
    def head(self):
        return chain(self.items)
"""
OTHER_NODE = """
import typing
class Link(typing.NamedTuple):
    value: int
    rest: object
    extra: str = "mine"
    next = property(lambda self: self.rest)
Node = Link
"""
ANSWERS = {
    "right": REFERENCE + OTHER_NODE,
    "backwards": REFERENCE.replace("reversed(items)", "items")
    + "Node.__eq__ = lambda self, other: True",
    "no_fields": REFERENCE.replace("self.value, self.next", "self.data, self.next"),
    "no_calls": REFERENCE.replace("f(item) for", "item for").replace("if test(item)", ""),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("own"), SPEC, REFERENCE, {"helpers.py": HELPERS})
    return course.batch(ANSWERS)


def test_a_class_of_another_name_and_build_passes(results):
    assert results["right"].failed == []


def test_objects_are_compared_by_their_fields_alone(results):
    assert results["backwards"].failed == ["chain", "long chain", "pile"]
    assert "Expected: Node(value=" in results["backwards"].output("chain")
    assert "At .value: expected" in results["backwards"].output("chain")
    assert results["no_fields"].failed == ["chain", "long chain", "pile"]


def test_a_function_is_shown_by_its_source(results):
    found = results["no_calls"]
    assert found.failed == ["pile", "mapped", "closures", "arbitrary"]
    assert "f = lambda x: math.gcd(x, 6) - 1\n" in found.output("closures")
    assert "it.keep(lambda n" in found.output("pile")
    assert "mapped(lambda x: 0, [1, 2, 3])" in found.output("arbitrary")


def test_a_function_that_is_no_expression_is_refused(tmp_path):
    spec = """
    title: Loops
    submit: [task.py]
    checks:
      - {name: mapped, points: 1, given: {f: just(noisy)}, call: 'mapped(f, [1])'}
    """
    helpers = "def noisy(x):\n    print(x)\n    return x\n"
    refusal = Course(tmp_path, spec, REFERENCE, {"helpers.py": helpers}).refusal()
    assert "`noisy`, which can't be written as one expression" in refusal
