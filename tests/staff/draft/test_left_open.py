"""A draft asks nothing of students that the staff's tests give no evidence for."""

import textwrap

import pytest
from harness import Course, grader, write


def graded(folder, solution, tests, **additions):
    """What the command prints, and the checks that each addition to the solution fails."""
    solution = textwrap.dedent(solution)
    write(folder / "mine", {"task.py": solution, "test_task.py": tests})
    said = grader("new", "task", "--from", "mine", cwd=folder).stdout
    answers = {name: solution + textwrap.dedent(code) for name, code in additions.items()}
    results = Course.existing(folder).batch(answers)
    return " ".join(said.split()), {name: result.failed for name, result in results.items()}


@pytest.mark.slow
def test_ties_roundings_and_unseen_results_are_left_out(tmp_path):
    solution = """
        def nearest(xs, goal):
            best = xs[0]
            for x in xs:
                if abs(x - goal) < abs(best - goal):
                    best = x
            return best
        def half(n):
            return n // 2
        def evens(xs, start=0):
            return [x for x in xs[start:] if x % 2 == 0]
    """
    tests = """
        from task import *
        def test_nearest():
            assert [nearest([9, 1, 4], 3), nearest([2, 7], 8), nearest([5, 1, 1], 6)] == [4, 7, 5]
        def test_half():
            assert [half(2), half(8), half(40)] == [1, 4, 20]
        def test_evens():
            assert evens([4, 1, 2]) == [4, 2] and evens([3, 6, 6, 5]) == [6, 6]
    """
    right = """
        def nearest(xs, goal): return min(xs, key=lambda x: (abs(x - goal), -x))
        def half(n): return round(n / 2)
        def evens(xs): return [x for x in xs if not x & 1] or None
    """
    wrong = """
        def nearest(xs, goal): return min(xs, key=lambda x: abs(x - goal) + 9 * (x == 8))
        def half(n): return n // 2 % 10 or 20
        def evens(xs): return sorted((x for x in xs if x % 2 == 0), reverse=True)
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    names = [f"{name} on drawn inputs" for name in ("nearest", "half", "evens")]
    assert failed == {"right": [], "wrong": names}
    assert "half on drawn inputs: The tests also pass with each edit" in said


@pytest.mark.slow
def test_results_that_the_tests_only_validate_are_not_compared(tmp_path):
    solution = """
        def addends(n): return [1, n - 1]
        def split(n): return n, [(d, n // d) for d in range(1, n + 1) if n % d == 0]
        def cells(n): return [{"row": k, "column": n - k} for k in range(n)]
        def third(n): return n / 3
    """
    tests = """
        from pytest import approx
        from task import *
        def test_addends():
            assert [sum(addends(n)) for n in (3, 8, 10)] == [3, 8, 10]
        def test_split():
            assert set(split(2)[1]) == {(1, 2), (2, 1)} and split(5)[0] == 5
            assert set(split(3)[1]) == {(1, 3), (3, 1)}
        def test_cells():
            row = lambda cell: cell["row"]
            assert sorted(cells(2), key=row) == [{"row": 0, "column": 2}, {"row": 1, "column": 1}]
            assert sorted(cells(1), key=row) == [{"row": 0, "column": 1}]
        def test_third():
            assert [third(1), third(11)] == approx([0.33, 3.67], abs=0.006)
    """
    right = """
        def addends(n): return [n // 2, n - n // 2]
        def split(n): return n, [(n // d, d) for d in range(1, n + 1) if n % d == 0]
        def cells(n): return [{"column": k, "row": n - k} for k in range(1, n + 1)]
        def third(n): return round(n / 3, 2)
    """
    wrong = "def third(n): return round(n / 3, 2) + (n == 5) / 10"
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["third on drawn inputs"]}
    assert "for addends: the tests only check that its result is valid" in said
    assert "cells on drawn inputs: The tests take the results in any order." in said


@pytest.mark.slow
def test_a_class_is_held_only_to_what_its_tests_have_seen(tmp_path):
    solution = """
        class Stack:
            def __init__(self):
                self.items, self.size = [], 0
            def push(self, item):
                self.items.append(item)
                self.size += 1
                return self.size
            def pop(self):
                if not self.size:
                    raise IndexError("empty")
                self.size -= 1
                return self.items.pop()
            def clear(self):
                self.items = []
            def drain(self):
                items, self.items, self.size = self.items, [], 0
                return items
    """
    tests = """
        import pytest
        from task import Stack
        def test_order():
            stack, items = Stack(), [1, 9]
            stack.push(items[0])
            stack.push(items[1])
            assert [stack.pop(), stack.size, stack.pop()] == [9, 1, 1]
        def test_empty():
            with pytest.raises(Exception):
                Stack().pop()
        def test_clear():
            stack = Stack()
            stack.push(4)
            stack.clear()
            stack.push(5)
            assert stack.pop() == 5
        def test_drain():
            stack = Stack()
            stack.push(2)
            assert stack.drain() == [2]
    """
    right = """
        class Stack:
            def __init__(self): self.clear()
            def clear(self): self._top, self.size = None, 0
            def push(self, item): self._top, self.size = (item, self._top), self.size + 1
            def pop(self):
                if not self._top: raise LookupError
                (item, self._top), self.size = self._top, self.size - 1
                return item
            def drain(self): return [self._top[0]] * self.size
    """
    wrong = """
        def push(stack, item):
            stack.items = sorted([*stack.items, item])
            stack.size += 1
        Stack.push = push
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["Stack in drawn series"]}
    assert "`clear` is left to the tests: it ignores `size`" in said
    assert "`drain` is left to the tests: it changes the object, and no test looks" in said


@pytest.mark.slow
def test_a_tree_may_be_laid_out_otherwise_after_a_removal(tmp_path):
    solution = """
        def added(node, key):
            if node is None: return (None, key, None)
            left, own, right = node
            if key == own: return node
            return (added(left, key), own, right) if key < own else (left, own, added(right, key))
        def walk(node): return [node[1], *walk(node[0]), *walk(node[2])] if node else []
        def depth(node): return 1 + max(depth(node[0]), depth(node[2])) if node else 0
        class Tree:
            def __init__(self): self._root = None
            def add(self, key): self._root = added(self._root, key)
            def keys(self): return sorted(walk(self._root))
            def total(self): return sum(walk(self._root))
            def height(self): return depth(self._root)
            def discard(self, key):
                rest, self._root = [k for k in walk(self._root) if k != key], None
                for each in rest: self.add(each)
    """
    tests = """
        from task import Tree
        def grown(*keys):
            tree = Tree()
            for key in keys: tree.add(key)
            return tree
        def test_adding():
            tree = grown(5, 1, 8, 2)
            assert (tree.keys(), tree.total(), tree.height()) == ([1, 2, 5, 8], 16, 3)
        def test_discarding():
            tree = grown(5, 1, 8)
            for key in (1, 2, 8): tree.discard(key)
            assert tree.keys() == [5]
    """
    right = """
        def discard(tree, key):
            rest, tree._root = set(tree.keys()) - {key}, None
            for each in sorted(rest): tree.add(each)
        Tree.discard = discard
    """
    wrong = "Tree.total = lambda tree: sum(tree.keys()[:4])"
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["Tree in drawn series"]}
    assert "`height` is left to the tests: it differs for the same content" in said
    assert "it = Tree(); it." in said
