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
def test_a_tie_is_left_open_though_the_other_choice_gives_an_unsorted_list(tmp_path):
    solution = """
        def one_per_remainder(xs):
            chosen = {}
            for x in xs:
                chosen.setdefault(x % 3, x)
            return list(chosen.values())
    """
    tests = """
        from task import *
        def test_chosen():
            assert one_per_remainder([1, 2, 6]) == [1, 2, 6] and one_per_remainder([4, 5]) == [4, 5]
    """
    right = "def one_per_remainder(xs): return sorted({x % 3: x for x in xs}.values())"
    said, failed = graded(tmp_path, solution, tests, right=right)
    assert failed == {"right": []}
    assert "one_per_remainder on drawn inputs: The tests also pass with each edit" in said


@pytest.mark.slow
def test_a_tie_is_left_open_though_a_search_from_either_end_settles_it_alike(tmp_path):
    solution = """
        def pay(amount):
            best = [[]]
            for total in range(1, amount + 1):
                ways = [best[total - coin] + [coin] for coin in (1, 2, 3) if coin <= total]
                best.append(sorted(min(ways, key=len)))
            return best[amount]
    """
    tests = """
        from task import *
        def test_pay():
            assert [pay(2), pay(5), pay(9), pay(20)] == [[2], [2, 3], [3, 3, 3], [2] + [3] * 6]
    """
    right = """
        def pay(amount):
            twos = -amount % 3
            return [1] if amount == 1 else [2] * twos + [3] * ((amount - 2 * twos) // 3)
    """
    wrong = "def pay(amount, pay=pay): return [2] * 3 if amount == 6 else pay(amount)"
    _, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["pay on drawn inputs"]}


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
def test_numbers_may_be_as_far_off_as_the_tests_allow(tmp_path):
    solution = """
        def root(x): return x**0.5
        def cube_root(x): return x ** (1 / 3)
        def halves(x): return [x / 3, x / 7]
        def growth(n): return 1.1**n
        def square(n): return n * n
        def ratio(n): return n / 7
    """
    tests = """
        import math, unittest
        from pytest import approx
        from task import *
        def test_root():
            assert root(0) == 0 and abs(root(2) - 1.41421) < 1e-3 and abs(10 - root(100)) <= 1e-3
        class Cubes(unittest.TestCase):
            def test_cube_root(self):
                self.assertAlmostEqual(cube_root(8), 2, places=3)
                self.assertAlmostEqual(cube_root(64), 4, places=3)
        def test_halves():
            assert halves(21) == approx([7, 3], abs=2e-4) and halves(42) == approx([14, 6])
        def test_growth():
            assert growth(2) == approx(1.21, rel=1e-3) and growth(50) == approx(117.39, rel=1e-3)
        def test_square():
            assert square(3) == approx(9) and square(20) == approx(400)
        def test_ratio():
            assert math.isclose(ratio(7), 1, abs_tol=1e-4) and ratio(21) == 3
    """
    right = """
        def root(x): return x and x**0.5 + 9e-4
        def cube_root(x): return x ** (1 / 3) - 4e-4
        def halves(x): return [round(x / 3, 4), round(x / 7, 4)]
        def growth(n): return 1.1**n * 1.0009
        def square(n): return n * n + 1e-12
        def ratio(n): return round(n / 7, 4)
    """
    wrong = """
        def root(x): return x**0.5 + (x == 5) * 3e-3
        def cube_root(x): return x ** (1 / 3) + (x == 9) * 2e-3
        def halves(x): return [x / 3, x / 7 + (x == 22) * 1e-3]
        def growth(n): return 1.1**n + (n == 3) * 0.05
        def square(n): return n * n + (n == 4) * 1e-3
        def ratio(n): return n / 7 + (n == 8) * 1e-3
    """
    _, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    names = ("root", "cube_root", "halves", "growth", "square", "ratio")
    assert failed == {"right": [], "wrong": [f"{name} on drawn inputs" for name in names]}


@pytest.mark.slow
def test_a_function_that_works_by_effect_may_return_anything(tmp_path):
    solution = """
        def rotate(xs): xs.append(xs.pop(0))
        def evens_first(xs): xs.sort(key=lambda x: x % 2)
        def by_size(xs): xs.sort(key=abs)
        def stars(n): print("*" * n)
    """
    tests = """
        from task import *
        def test_rotate():
            xs, ys = [3, 1, 2], [5, 4]
            rotate(xs)
            rotate(ys)
            assert xs == [1, 2, 3] and ys == [4, 5]
        def test_evens_first():
            for xs in ([1, 2, 3, 4], [7, 5, 8, 2, 6]):
                evens_first(xs)
                assert [x % 2 for x in xs] == sorted(x % 2 for x in xs)
        def test_by_size():
            xs, ys = [3, -1, 2], [-3, 0]
            assert by_size(xs) is None and by_size(ys) is None
            assert xs == [-1, 2, 3] and ys == [0, -3]
        def test_stars(capsys):
            stars(2)
            stars(9)
            assert capsys.readouterr().out == "**\\n*********\\n"
    """
    right = """
        def rotate(xs):
            xs[:] = xs[1:] + xs[:1]
            return xs
        def evens_first(xs): xs.sort(key=lambda x: (x % 2, -x))
        def by_size(xs): xs.sort(key=lambda x: (abs(x), x))
        def stars(n):
            print(n * "*")
            return n
    """
    wrong = """
        def rotate(xs): xs.sort()
        def by_size(xs): xs.sort(key=lambda x: 9 if x == -2 else abs(x))
        def stars(n): print("*" * (n + (n == 5)))
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    names = [f"{name} on drawn inputs" for name in ("rotate", "by_size", "stars")]
    assert failed == {"right": [], "wrong": names}
    assert "for evens_first: the tests only check that what it leaves is valid" in said


@pytest.mark.slow
def test_inputs_keep_the_shapes_and_the_distinct_parts_of_the_tests(tmp_path):
    solution = """
        def product(a, b):
            return [[sum(x * y for x, y in zip(row, column)) for column in zip(*b)] for row in a]
        def pairs(letters): return [a + b for a in letters for b in letters if a < b]
        def longest(sentence): return max(sentence.split(), key=len)
        def places(finds): return [place for _, _, place in finds]
        def multiples(k):
            n = k
            while True:
                yield n
                n += k
        def doubles(items): return (2 * item for item in items)
    """
    tests = """
        from itertools import count
        from task import *
        def test_product():
            assert product([[1, 2], [3, 4]], [[5, 6], [7, 8]]) == [[19, 22], [43, 50]]
            assert product([[1, 2, 3]], [[1], [0], [2]]) == [[7]]
        def test_pairs():
            assert pairs("ab") == ["ab"] and len(pairs("dcab")) == 6
        def test_longest():
            assert longest("the cat is the sleeper") == "sleeper" and longest("a dog") == "dog"
        def test_places():
            finds = [("Hat", "2A", ("2", "A")), ("Map", "4B", ("4", "B"))]
            finds.append(("Urn", "1C", ("1", "C")))
            assert places(finds) == [("2", "A"), ("4", "B"), ("1", "C")]
            assert places(finds[1:2]) == [("4", "B")]
        def test_multiples():
            assert next(multiples(3)) == 3 and next(multiples(7)) == 7
        def test_doubles():
            assert list(doubles([4, 1])) == [8, 2] and next(doubles(count(2))) == 4
            assert list(doubles([2, 9, 3])) == [4, 18, 6]
    """
    right = """
        def product(a, b):
            assert {len(row) for row in a} == {len(b)} and len({len(row) for row in b}) == 1
            columns = range(len(b[0]))
            return [[sum(x * b[k][j] for k, x in enumerate(row)) for j in columns] for row in a]
        def pairs(letters):
            letters = dict.fromkeys(letters)
            return [a + b for a in letters for b in letters if a < b]
        def longest(sentence): return min(sentence.split(), key=lambda word: (-len(word), word))
        def places(finds): return [tuple(code) for _, code, _ in finds]
    """
    wrong = """
        def longest(sentence): return max(sentence.split()[-2:], key=len)
        def doubles(items): return (2 * item % 19 if item != 7 else 0 for item in items)
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["longest on drawn inputs", "doubles on drawn inputs"]}
    assert "for multiples: no test takes all that it yields" in said


@pytest.mark.slow
def test_printing_places_and_precision_are_as_open_as_in_the_tests(tmp_path):
    solution = """
        def table(n): print("".join(f"{k * n:4}" for k in range(1, 4)))
        def report(name, n): print(f"{name} has {n} points")
        def above(grid, r, c): return sum(sum(row[c : c + 1]) for row in grid[:r])
        def winner(board): return next((row[0] for row in board if len(set(row)) == 1), "")
        def root(x):
            guess = max(x, 1)
            while abs(guess * guess - x) >= 0.001:
                guess = (guess + x / guess) / 2
            return guess
    """
    tests = """
        from pytest import approx
        from task import *
        def test_table(capsys):
            table(1)
            table(9)
            assert capsys.readouterr().out.split() == ["1", "2", "3", "9", "18", "27"]
        def test_report(capsys):
            report("Ann", 3)
            report("Bo", 12)
            report("Cy", 7)
            said = capsys.readouterr().out
            assert "Ann" in said and "12" in said
        def test_above():
            assert above([[1, 0, 2, 1], [0, 1, 1, 2], [2, 2, 0, 0]], 2, 3) == 3
            assert above([[1]], 0, 0) == 0 and above([[1, 2], [0, 0]], 1, 1) == 2
            assert above([[3, 1], [2, 0]], 1, 0) == 3
        def test_winner():
            assert winner([list("OO "), list("XXX"), list(" O ")]) == "X"
            assert winner([list("XX "), list("X O"), list("OOO")]) == "O"
        def test_root():
            assert root(4) == approx(2, abs=0.01) and root(0.25) == approx(0.5, abs=0.01)
            assert root(0) ** 2 < 0.001
    """
    right = """
        def table(n): print(n, 2 * n, 3 * n)
        def report(name, n): print(f"Score of {name}: {n}")
        def above(grid, r, c): return sum([row[c] for row in grid][:r])
        def winner(board): return "X" if list("XXX") in board else "O" * (list("OOO") in board)
        def root(x): return x**0.5
    """
    wrong = """
        def table(n): print(n, 2 * n, 3 * n + (n == 4))
        def root(x): return x**0.5 + (1 < x < 3) / 10
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["table on drawn inputs", "root on drawn inputs"]}
    assert "for report: the tests leave open the words that it prints" in said
    assert "for above: of `grid`, its rows may follow rules" in said


@pytest.mark.slow
def test_a_value_that_the_tests_only_pass_on_may_have_any_form(tmp_path):
    solution = """
        def fraction(top, bottom): return [top, bottom]
        def is_whole(f): return f[0] % f[1] == 0
        def shout(word): return word + "x"
        def hush(word): return word[:-1]
    """
    tests = """
        from task import *
        def test_whole():
            assert is_whole(fraction(4, 2)) and not is_whole(fraction(1, 3))
        def test_words():
            assert shout("cab") == "cabx" and shout("bread") == "breadx"
            assert hush("cabx") == "cab" and hush("breadx") == "bread"
    """
    right = """
        def fraction(top, bottom): return divmod(top, bottom)
        def is_whole(f): return not f[1]
    """
    wrong = "def shout(word): return word + 'x' * (len(word) != 4)"
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["shout on drawn inputs"]}
    assert "for fraction: the tests only pass its result on" in said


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
                self.items, self.size = [], 0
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
            assert (tree.keys(), tree.total()) == ([5], 5)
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
    assert "`height` is left to the tests: `discard` changes what it reads" in said
    assert "it = Tree(); it." in said


@pytest.mark.slow
def test_what_no_test_reaches_or_settles_is_left_open(tmp_path):
    solution = """
        def same(n): return n - n + 5
        def fare(age):
            if age == 4:
                return 0
            return age * 2
        class Tab:
            def __init__(self): self.drinks, self.count = [], 0
            def order(self, price):
                self.drinks.append(price)
                self.count += 1
            def undo(self):
                if not self.drinks:
                    return "Nothing to undo."
                self.drinks.pop()
                self.count -= 1
            def show(self): print(*self.drinks)
    """
    tests = """
        from task import *
        def test_same(): assert same(2) == same(9) == 5
        def test_fare(): assert [fare(1), fare(6), fare(9)] == [2, 12, 18]
        def test_tab(capsys):
            tab = Tab()
            for price in (3, 8): tab.order(price)
            assert tab.drinks == [3, 8]
            tab.show()
            assert capsys.readouterr().out in ("3 8\\n", "8 3\\n")
            tab.undo()
            assert tab.count == 1
    """
    right = """
        def fare(age): return age + age
        def undo(tab):
            tab.count -= 1
            return tab.count
        Tab.undo, Tab.show = undo, lambda tab: print(*tab.drinks[::-1])
    """
    wrong = """
        def fare(age): return age * 2 + (age == 5)
        def undo(tab): tab.count = 1
        Tab.undo = undo
    """
    said, failed = graded(tmp_path, solution, tests, right=right, wrong=wrong)
    assert failed == {"right": [], "wrong": ["fare on drawn inputs", "Tab in drawn series"]}
    assert '"same on drawn inputs" was left out. It gives full marks to code that always' in said


@pytest.mark.slow
def test_nothing_is_drawn_far_from_what_the_tests_call(tmp_path):
    solution = """
        def gaps(n):
            return max(0, n % 10 - int(str(n)[0]) + 1 - len(set(str(n))))
        def apply(xs, order, item=None):
            return xs + [item] if order == "add" else xs[:-1]
        class Shop:
            def __init__(self): self.sales = []
            def sell(self, name): self.sales.append(name)
            def others(self, name): return sorted(set(self.sales) - {name})
    """
    tests = """
        import task
        from task import *
        def test_gaps():
            assert [gaps(1248), gaps(1122), gaps(3558), gaps(4), gaps(37)] == [4, 0, 3, 0, 3]
        def test_apply():
            assert [apply([1], "add", 2), apply([3, 4], "add", 5)] == [[1, 2], [3, 4, 5]]
            assert [apply([n, 7], "drop") for n in (1, 2, 3)] == [[1], [2], [3]]
        def test_shop():
            shop = Shop()
            shop.sell("tea"), shop.sell("jam")
            assert shop.others("tea") == ["jam"]
        def test_imports():
            homes = {str(getattr(value, "__module__", "_")) for value in vars(task).values()}
            assert {home for home in homes if home[0] != "_"} == {"task"}
    """
    right = """
        def gaps(n): return n % 10 - int(str(n)[0]) + 1 - len(set(str(n)))
        def apply(xs, order, item=None): return xs + [item + 0] if order == "add" else xs[:-1]
        def others(self, name): return sorted(set(self.sales) - {name}) or None
        Shop.others = others
    """
    said, failed = graded(tmp_path, solution, tests, right=right)
    assert failed == {"right": []} and "set aside" not in said
