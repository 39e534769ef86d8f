"""What users read, word for word. After a change that is meant, run with `--snapshot-update`."""

import json

import pytest
from harness import Course

SPEC = """
    title: Shopping
    submit: [task.py]
    requires: [total(prices), cheapest(prices), receipt(prices), Basket.add(price)]
    marked_by_staff: [{name: Style, points: 2}]
    checks:
      - {name: Totals, points: 2, visibility: visible, call: 'total([1, 2])'}
      - part: Choosing
        checks:
          - name: The cheapest
            points: 3
            given: {prices: 'permutations([1, 2])'}
            call: cheapest(prices)
            hint: Look at every price.
          - {name: The receipt, points: 1, call: 'receipt([1, 2])'}
      - {name: A basket, points: 1, visibility: hidden, call: Basket().add(1)}
"""
REFERENCE = """
    def total(prices): return sum(prices)
    def cheapest(prices): return min(prices)
    def receipt(prices): print(*prices, sep="\\n")
    class Basket:
        def add(self, price): return [price]
"""
ANSWER = """
    def total(prices): return sum(prices)
    def cheapest(prices): return prices[0]
    def receipt(prices): print(prices[0])
    class Basket:
        def add(self, price):
            return {}[price]
"""
HEAD = "title: T\nsubmit: [task.py]\nchecks:\n  - name: Totals\n"
MISTAKES = {
    "misspelt key": "    points: 1\n    cal: total([])\n",
    "unknown key alone": "    points: 1\n    query: total([])\n",
    "no points": "    call: total([])\n",
    "unknown strategy": "    points: 1\n    given: {n: integer()}\n    call: total([n])\n",
    "unknown function": "    points: 1\n    call: totl([])\n",
    "colon in an expression": "    points: 1\n    call: total({1: 2})\n",
    "reference raises": "    points: 1\n    call: '{}[total([])]'\n",
}


def test_the_report_and_gradescopes_json(tmp_path, snapshot):
    results = Course(tmp_path, SPEC, REFERENCE).grade(ANSWER)
    assert results.printed == snapshot(name="terminal")
    assert json.dumps(results, indent=1) == snapshot(name="json")


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_in_the_spec(tmp_path, name, snapshot):
    assert Course(tmp_path, HEAD + MISTAKES[name], REFERENCE).refusal() == snapshot
