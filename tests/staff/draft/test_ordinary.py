"""`grader new --from` takes over projects as courses ordinarily lay them out."""

import json
import zipfile
from textwrap import dedent

import pytest
import yaml
from harness import Course, grader, write

pytestmark = pytest.mark.slow


def drafted(folder, files):
    """The course that `new` makes of these files, and what the command printed."""
    done = grader("new", "task", "--from", write(folder / "source", files), cwd=folder)
    return Course.existing(folder), done.stdout


@pytest.mark.parametrize("copied", ["*", "halves.py"])
def test_an_autograder_that_copies_loose_files_into_a_folder(tmp_path, copied):
    tests = """
        import unittest
        from gradescope_utils.autograder_utils.decorators import weight
        from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
        from solution.halves import half

        class Halves(unittest.TestCase):
            @weight(3)
            def test_half(self):
                self.assertEqual(half(9), 4)

            @weight(2)
            def test_only_prints(self):
                print(half(2) == 1)
    """
    files = {
        "run_autograder": f"cp /autograder/submission/{copied} /autograder/source/solution/",
        "solution/halves.py": "def half(n): return n // 2",
        "tests/test_halves.py": tests,
        "tests/test_lax.py": tests.replace("assertEqual(half(9), 4)", "assertTrue(half(9))"),
    }
    course, _ = drafted(tmp_path, files)
    assert course.grade({"halves.py": "def half(n): return n >> 1"}).score == 3
    assert course.grade({"halves.py": "def half(n): return n / 2"}).score == 0


def test_a_package_in_src_with_computed_file_names_and_broken_tests(tmp_path):
    solution = '''
        def rate(zone: int) -> int:
            """The rate of a zone.

            >>> rate(1)
            7
            """
            with open(f"rates/zone{zone % 2}.txt") as file:
                return int(file.read()) * zone
    '''
    tests = """
        from post.rates import rate
        def test_rates(): assert [rate(1), rate(2), rate(5)] == [7, 6, 35]
        def test_outdated(): assert rate(1) == 8
        def test_prints(): print(rate(3) == 21)
        def test_exists(): assert callable(rate)
    """
    data = {"rates/zone0.txt": "3", "rates/zone1.txt": "7", "unused.txt": ""}
    files = {"src/post/__init__.py": "", "src/post/rates.py": solution, "test_post.py": tests}
    course, printed = drafted(tmp_path, files | data)
    assert "test_outdated was set aside. The solution fails it in the sandbox" in printed
    assert "test_prints was set aside. It asserts nothing" in printed
    assert "the starter passes test_exists" in printed
    assert "get post/__init__.py, post/rates.py, rates/zone0.txt, rates/zone1.txt." in printed
    right = course.grade({"rates.py": "def rate(zone): return zone * (3, 7)[zone % 2]"})
    assert right.score == 16
    table = course.grade({"post/rates.py": "def rate(zone): return {1: 7, 2: 6, 5: 35}.get(zone)"})
    assert table.failed == ["rate on drawn inputs"]


def test_ok_tests_and_a_helper_that_only_examples_import(tmp_path):
    solution = '''
        from operator import abs as size, invert

        negate = lambda n: -n

        def apply(function, n):
            """
            >>> apply(negate, 2)
            -2
            >>> apply(size, -3)
            3
            """
            return function(n)

        def is_small(n):
            """
            >>> from sizes import TINY
            >>> is_small(TINY)
            True
            """
            return n < 3
    '''
    code = ">>> from lab import *\n>>> is_small(2), is_small(3)\n(True, False)"
    case = {"code": f"{code}\n>>> is_small(None)\nTypeError"}
    test = {"name": "edge", "points": 4, "suites": [{"type": "doctest", "cases": [case]}]}
    files = {"lab.py": solution, "tests/edge.py": f"test = {test}"}
    files |= {"lab.ok": '{"src": ["lab.py"]}', "unused.py": "def tool(n: int): return n"}
    files |= {"sizes.py": "from units import ONE as TINY", "units.py": "ONE = 1"}
    course, printed = drafted(tmp_path, files)
    assert "set aside" not in printed and "Students get lab.py, sizes.py, units.py." in printed
    assert '"The examples of is_small" has no points' in printed
    course.run("starter", "task")
    assert "negate = lambda n: -n" in (tmp_path / "starter/task/lab.py").read_text()
    answer = "negate = lambda n: -n\ndef apply(f, n): return f(n)\ndef is_small(n): return n <= "
    assert course.grade({"lab.py": answer + "2"}).failed == []
    assert course.grade({"lab.py": answer + "3"}).tests["edge - 1"]["score"] == 0


def test_example_files_become_fixed_runs(tmp_path):
    files = {"width.py": "print(len(input()))", "input1.txt": b"  a\n", "output1.txt": "3\n"}
    files |= {"2.in": "ab", "2.out": "2", "3.in": "abc", "3.out": "4"}
    course, printed = drafted(tmp_path, files)
    assert "3.in was left out" in printed
    assert course.grade({"width.py": "print(sum(1 for _ in input()))"}).score == 10
    assert course.grade({"width.py": "print(len(input().strip()))"}).score == 0


def test_example_files_are_paired_by_what_the_script_prints(tmp_path):
    script = "def flip(text: str): return text[::-1]\nprint(flip(input()))"
    long = "ab" * 2000
    cases = {"1": "dog", "1.want": "god", "2": "on", "2.want": "no", "3": long}
    cases |= {"3.want": long[::-1], "notes": "No example."}
    course, _ = drafted(tmp_path, {"flip.py": script} | {f"tests/{n}": cases[n] for n in cases})
    spec = (tmp_path / "assignments/task/assignment.yaml").read_text()
    assert "dog" in spec and "god" not in spec and "abab" not in spec and "requires" not in spec
    answers = {"right": "print(input()[::-1])", "cut": "print(input()[:99][::-1])"}
    results = course.batch({name: {"flip.py": code} for name, code in answers.items()})
    assert [results[name].failed for name in answers] == [[], ["flip.py on the long examples"]]


def test_tests_that_students_have_are_visible_and_modules_move_to_the_top(tmp_path):
    given = "from shop.tax import tax\ndef test_small(): assert [tax(), tax()] == [7, 7]\n"
    secret = "def test_secret(): assert tax() + tax() + tax() == 21\n"
    solution = {"lib/shop/tax.py": "def tax(): return 7"}
    write(tmp_path / "source", solution | {"test_tax.py": given + secret})
    write(tmp_path / "blank", {"lib/shop/tax.py": "def tax(): pass", "test_tax.py": given})
    grader("new", "task", "--from", "source", "--starter", "blank", cwd=tmp_path)
    course = Course.existing(tmp_path)
    tests = course.grade(solution).tests.values()
    assert [(t["score"], t["visibility"] == "visible") for t in tests] == [(5, True), (5, False)]
    course.run("kit", "task", "-o", "kit")
    assert (tmp_path / "kit/shop/tax.py").exists()
    assert "secret" not in (tmp_path / "kit/test_tax.py").read_text()


def test_the_starter_shows_what_is_given_and_what_is_asked(tmp_path):
    given = "def clean(word):\n    return word.strip().lower().replace('-', '')\n"
    solution = given + dedent('''
        def count(word, letter):
            """
            >>> count("bob", "b")
            2
            """
            return word.count(letter)
        def double(n): return n + n
        def size(word): return len([each for each in word if each != " "])
        def vowels(word): return sum(count(clean(word), each) for each in "aeiou")
    ''')
    tests = dedent("""
        import unittest
        from words import clean, double, size, vowels
        class Words(unittest.TestCase):
            def test_vowels(self):
                for case, word in enumerate(["sky", "Ant", "tree"]):
                    with self.subTest(case=case):
                        self.assertEqual(vowels(clean(word)), case)
                self.assertEqual([double(1), double(2), double(size('a bcd'))], [2, 4, 8])
    """)
    skipped = tests.replace("    def test", "    @unittest.skip('Later')\n    def test")
    write(tmp_path / "source", {"words.py": solution, "test_words.py": tests})
    given += "def double(n): return 2 * n\ndef size(word): return len(word.replace(' ', ''))\n"
    blank = {"words.py": given + "def vowels(word): ...", "test_words.py": skipped}
    hint = 'Try `return len([each for each in word if each != " "])`.'
    write(tmp_path / "blank", blank | {"hint.md": hint})
    done = grader("new", "task", "--from", "source", "--starter", "blank", cwd=tmp_path)
    assert "set aside" not in done.stdout and "full marks to the starter" in done.stdout
    course = Course.existing(tmp_path)
    course.run("kit", "task", "-o", "kit")
    other = given + "def vowels(word): return len([c for c in clean(word) if c in 'aeiou'])"
    result = course.grade({"words.py": other})
    assert result.score >= 10 and not result.failed


def test_a_starter_of_tests_alone_and_calls_that_test_bad_input(tmp_path):
    solution = "def drop(xs, ys): return [x for x in xs if x not in ys] if type(xs) is list else []"
    tests = """
        from lists import drop
        def test_usual():
            assert [drop([1, 2], [2]), drop([3, 4, 5], [6]), drop([7], [])] == [[1], [3, 4, 5], [7]]
            assert drop([2, 8, 2], [8, 1]) == [2, 2]
        def test_bad():
            assert drop(None, [1]) == drop({}, {}) == drop(7, None) == drop([None], [None]) == []
    """
    write(tmp_path / "source", {"lists.py": solution, "test_lists.py": tests})
    write(tmp_path / "blank", {"test_lists.py": tests})
    grader("new", "task", "--from", "source", "--starter", "blank", cwd=tmp_path)
    course = Course.existing(tmp_path)
    course.run("kit", "task", "-o", "kit")
    assert (tmp_path / "kit/lists.py").read_text() == ""
    strict = solution.replace("type(xs) is list", "type(xs) is type(ys) is list and all(xs)")
    result = course.grade({"lists.py": strict})
    assert result.score == 15 and not result.failed


def test_no_module_beside_the_solution_is_given_until_staff_say_so(tmp_path):
    solution = '''
        import steps, tools  # The method is explained in worked.txt.
        def odd(n):
            """
            >>> odd(4)
            9
            """
            with open("last.txt", "w") as file:
                file.write(str(n))
            return steps.after(tools.times2(n))
        def even(n):
            """
            >>> import slow
            >>> even(3), slow.even(3)
            (6, 6)
            """
            return n + n
    '''
    files = {
        "odd.py": solution,
        "tools.py": "".join(f"def times{n}(x): return x * {n}\n" for n in range(2, 8)),
        "steps.py": "def after(n): return n + 1",
        "slow.py": "def even(n): return sum([2] * n)",
        "last.txt": "4",
        "worked.txt": "Double it, and add 1.",
    }
    course, printed = drafted(tmp_path, files)
    assert '"The examples of even" was set aside. It imports slow.py.' in printed
    assert "`provided: [slow.py, steps.py, tools.py]`" in printed
    course.run("kit", "task", "-o", "kit")
    assert [name for name in files if (tmp_path / "kit" / name).exists()] == ["odd.py"]
    answer = "def odd(n): return 2 * n + 1\ndef even(n): return 2 * n"
    assert not course.grade({"odd.py": answer}).failed
    spec = tmp_path / "assignments/task/assignment.yaml"
    spec.write_text("provided: [slow.py, steps.py, tools.py]\n" + spec.read_text())
    assert not course.grade({"odd.py": dedent(solution)}).failed


def test_an_autograder_that_names_no_files_gives_away_no_module(tmp_path):
    tests = """
        import unittest
        from gradescope_utils.autograder_utils.decorators import weight
        from odd import odd
        class Odd(unittest.TestCase):
            @weight(3)
            def test_odd(self): self.assertEqual([odd(4), odd(5)], [9, 11])
    """
    files = {
        "run_autograder": "cp /autograder/submission/* /autograder/source/",
        "odd.py": "from steps import twice\ndef odd(n): return twice(n) + 1",
        "steps.py": "def twice(n): return n + n",
        "tests/test_odd.py": tests,
    }
    _, printed = drafted(tmp_path, files)
    assert "Students get odd.py." in printed and "`provided: [steps.py]`" in printed


def test_secret_tests_run_beside_student_code_only_if_staff_accept_that(tmp_path):
    tests = """
        import subprocess, sys
        def test_square():
            printed = subprocess.check_output([sys.executable, "square.py", "7"], text=True)
            assert printed.strip() == open("wanted.txt").read().strip()
    """
    solution = {"square.py": "import sys\nprint(int(sys.argv[1]) ** 2)"}
    given = {"test_square.py": tests, "wanted.txt": "49"}
    course, printed = drafted(tmp_path, solution | given)
    assert "won't build until you choose" in printed
    assert "its files of expected output" in course.refusal()
    spec = tmp_path / "assignments/task/assignment.yaml"
    spec.write_text(spec.read_text().replace("# inside:", "inside:"))
    assert course.grade(solution).score == 10
    # Tests that students have already are no secret, so there is nothing to ask.
    blank = write(tmp_path / "blank", given | {"square.py": "pass"})
    grader("new", "known", "--from", "source", "--starter", blank, cwd=tmp_path)
    known = yaml.safe_load((tmp_path / "assignments/known/assignment.yaml").read_text())
    assert known["checks"][0]["inside"] is True


def notebook(*cells):
    """Texts that start with `md ` are Markdown cells, and the others are code."""
    made = [
        {"cell_type": "markdown", "metadata": {}, "source": text.removeprefix("md ")}
        if text.startswith("md ")
        else {"cell_type": "code", "metadata": {}, "source": text, "outputs": []}
        for text in cells
    ]
    return json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def question(settings):
    return f"md Answer this.\n\n```\nBEGIN QUESTION\n{settings}\n```"


def test_an_older_master_keeps_its_total_and_names_each_failing_test(tmp_path):
    cells = ["md ```\nBEGIN ASSIGNMENT\ngenerate: {points_possible: 100}\n```", "x0 = 1 / 0"]
    for number in range(3):
        test = f"# HIDDEN TEST\nassert x{number} == 17"
        cells += [question(f"name: q{number}"), f"x{number} = 17 # SOLUTION", test]
    for name in ("stale", "older"):
        cells += [
            question(f"name: {name}\npoints: 0"),
            "y = 1 # SOLUTION",
            "## Test ##\nassert not y",
        ]
    cells += ["def shown():\n    return 1\nprint('A demonstration')", "import not_a_library"]
    course, printed = drafted(tmp_path, {"hw.ipynb": notebook(*cells)})
    assert '"stale - 1" was set aside' in printed and '"older - 1" was set aside' in printed
    assert "#  - name: stale - 1" in (tmp_path / "assignments/task/assignment.yaml").read_text()
    assert "17" not in (tmp_path / "starter/task/hw.ipynb").read_text()
    assert course.grade({"hw.ipynb": notebook("x0 = x1 = x2 = 17")}).score == 100
    assert "imports not_a_library, which isn't installed here. Install it" in printed
    assert "shown" not in course.run("verify", "task", "--quick", "-j", "1").stdout


def test_an_assignment_that_is_all_marked_by_eye(tmp_path):
    cells = [question("name: why\nmanual: true\npoints: 5"), "md **SOLUTION:** Because of tides."]
    cells = ["md ```\nBEGIN ASSIGNMENT\n```", *cells, "print('A demonstration')"]
    course, _ = drafted(tmp_path, {"hw.ipynb": notebook(*cells)})
    assert "tides" not in (tmp_path / "starter/task/hw.ipynb").read_text()
    assert course.grade({"hw.ipynb": notebook("md The moon.")}).score == 0
    course.run("verify", "task", "--quick")


def test_a_notebook_of_no_grader_whose_cells_assert(tmp_path):
    def cells(body, rest):
        tests = ["assert area(2, 3) == 6", f"{rest}\nassert side == 9"]
        return notebook("md Rectangles", f"def area(a, b):\n    {body}", *tests)

    write(tmp_path / "source", {"hw.ipynb": cells("return a * b", "side = 27 // 3")})
    write(tmp_path / "blank", {"hw.ipynb": cells("pass", "side = ...")})
    grader("new", "task", "--from", "source", "--starter", "blank", cwd=tmp_path)
    course = Course.existing(tmp_path)
    answers = {"right": cells("return b * a", "side = 9"), "sum": cells("return a + b", "side = 9")}
    results = course.batch({name: {"hw.ipynb": text} for name, text in answers.items()})
    assert [results[name].score for name in answers] == [1, 0]
    course.run("kit", "task", "-o", "kit")
    with zipfile.ZipFile(tmp_path / "kit/check.pyz") as checker:
        assert not any(b"27 // 3" in checker.read(name) for name in checker.namelist())


def test_the_modules_beside_a_solved_notebook_are_not_given(tmp_path):
    cells = ["import shapes", "side = shapes.root(81) # SOLUTION", "assert side == 9"]
    files = {
        "hw.ipynb": notebook(*cells),
        "shapes.py": "def root(n): return round(n**0.5)",
        "first_try.py": "side = 9",
    }
    _, printed = drafted(tmp_path, files)
    assert "Students write `shapes.py`" in printed and "first_try.py was left out" in printed
    assert (tmp_path / "starter/task/shapes.py").read_text() == ""
    assert "provided" not in yaml.safe_load(
        (tmp_path / "assignments/task/assignment.yaml").read_text()
    )


def test_a_demo_notebook_beside_test_files_is_not_the_assignment(tmp_path):
    files = {
        "area.py": "def area(a, b): return a * b",
        "test_area.py": "from area import area\ndef test_it(tmp_path): assert area(2, 3) == 6",
        "demo.ipynb": notebook("from area import area", "assert area(1, 1) == 1"),
    }
    course, _ = drafted(tmp_path, files)
    assert course.grade({"area.py": "def area(a, b): return b * a"}).score == 10


def test_a_slow_solution_gets_longer_limits(tmp_path):
    answer = "import time\nwhile time.process_time() < 7: pass\nx = 1 # SOLUTION"
    cells = [question("name: q"), answer, "## Test ##\nassert x"]
    drafted(tmp_path, {"hw.ipynb": notebook(*cells)})
    assert "import_seconds: 300" in (tmp_path / "assignments/task/assignment.yaml").read_text()


def test_a_slow_test_gets_a_timeout_from_what_the_solution_needs(tmp_path):
    solution = """
        import time
        def answer():
            end = time.process_time() + 0.2
            while time.process_time() < end: pass
            return 42
    """
    tests = "from slow import answer\ndef test_answer(): assert answer() == 42"
    drafted(tmp_path, {"slow.py": solution, "test_slow.py": tests})
    spec = yaml.safe_load((tmp_path / "assignments/task/assignment.yaml").read_text())
    assert spec["checks"][0]["timeout"] >= 10


def test_a_notebooks_points_move_away_from_checks_that_need_no_work(tmp_path):
    def function(name):
        return f"def {name}(n):\n    return n + 1 # SOLUTION"

    def tests(*lines):
        return [f"## Test ##\n{line}" for line in lines]

    cells = [question("name: q1\npoints: 6"), function("after")]
    cells += tests("assert callable(after)", "assert after(1) != 1", "assert after(2) == 3")
    cells += [question("name: q2\npoints: 4"), function("lax"), *tests("assert lax(1)")]
    course, printed = drafted(tmp_path, {"hw.ipynb": notebook(*cells)})
    assert '"q2 - 1" has no points: code that always answers True passes it' in printed
    spec = yaml.safe_load((tmp_path / "assignments/task/assignment.yaml").read_text())
    assert [check["points"] for check in spec["checks"]] == [0, 0, 6, 0]
    assert spec["marked_by_staff"] == [{"name": "q2 - 1 (by eye)", "points": 4}]
    hollow = notebook("def after(n): pass\ndef lax(n): return True")
    assert course.grade({"hw.ipynb": hollow}).score == 0


def test_the_assignment_is_written_though_its_only_example_fails(tmp_path):
    solution = 'def twice(n):\n    """\n    >>> twice(2)\n    5\n    """\n    return 2 * n'
    _, printed = drafted(tmp_path, {"twice.py": solution})
    assert '"The examples of twice" was set aside' in printed
    assert "#      >>> twice(2)" in (tmp_path / "assignments/task/assignment.yaml").read_text()
    refusal = grader("grade", "task", "reference/task", cwd=tmp_path, status=2).stderr
    assert "There are no checks." in refusal and "remove the #" in refusal


def test_a_series_ends_where_the_solution_raises_as_in_no_test(tmp_path):
    tank = """
        class Tank:
            def __init__(self): self.level = 0
            def fill(self, litres):
                if self.level + litres > 9:
                    raise ValueError
                self.level += litres
    """
    tests = """
        import importlib, tank as module
        def test_filling():
            tank = importlib.reload(module).Tank()
            tank.fill(1)
            tank.fill(4)
            assert tank.level == 5
    """
    course, _ = drafted(tmp_path, {"tank.py": tank, "test_tank.py": tests})
    answers = {
        "spills": tank.replace("raise ValueError", "return"),
        "wrong": tank.replace("+= litres", "+= litres + (litres == 3)"),
    }
    results = course.batch({name: {"tank.py": code} for name, code in answers.items()})
    assert [each.failed for each in results.values()] == [[], ["Tank in drawn series"]]


def test_a_loop_that_a_varied_result_keeps_from_ending_is_not_waited_for(tmp_path):
    tests = """
        import pytest
        from queueing import rest

        @pytest.mark.parametrize("size", range(3, 9))
        def test_rest(size):
            waiting = list(range(size))
            while waiting != [size - 1]:
                waiting = rest(waiting)
                assert isinstance(waiting, list)
            assert rest([7, 8]) == [8]
    """
    files = {"queueing.py": "def rest(items): return items[1:]", "test_queueing.py": tests}
    course, _ = drafted(tmp_path, files)
    assert course.grade({"queueing.py": "def rest(items): return [*items][1:]"}).failed == []
