"""`grader new --from` on other graders' assignments gives the scores that their rules give."""

import json
import textwrap
import zipfile

import pytest
from harness import Course, grader, write


def cell(text, kind="code", shows="", **nbgrader):
    made = {"cell_type": kind, "metadata": {}, "source": textwrap.dedent(text).strip("\n")}
    if kind == "code":
        result = {"output_type": "execute_result", "data": {"text/plain": [shows]}}
        made["outputs"] = [result] if shows else []
    if nbgrader:
        made["metadata"]["nbgrader"] = nbgrader
    return made


def notebook(*cells):
    cells = [cell(each) if isinstance(each, str) else each for each in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def block(name, *cells, settings=""):
    return [cell(f"# BEGIN {name}\n{settings}", "raw"), *cells, cell(f"# END {name}", "raw")]


def question(settings, solution, *tests):
    return block(
        "QUESTION", *block("SOLUTION", solution), *block("TESTS", *tests), settings=settings
    )


def convert(folder, files, path="", status=0, starter=""):
    source = write(folder / "source", files)
    before = {each: each.read_bytes() for each in source.rglob("*") if each.is_file()}
    options = ["--starter", source / starter] if starter else []
    done = grader("new", "task", "--from", source / path, *options, cwd=folder, status=status)
    assert before == {each: each.read_bytes() for each in source.rglob("*") if each.is_file()}
    return Course.existing(folder), done.stdout + done.stderr


def scores(results):
    return {name: test["score"] for name, test in results.tests.items()}


def kit_text(course):
    """All that a student can read."""
    course.run("kit", "task", "-o", "kit")
    kit = course.folder / "kit"
    texts = [each.read_bytes() for each in kit.rglob("*") if each.is_file()]
    with zipfile.ZipFile(kit / "check.pyz") as checker:
        texts += [checker.read(name) for name in checker.namelist()]
    return b"".join(texts).decode(errors="replace")


@pytest.mark.slow
def test_an_otter_master_keeps_its_points_seed_and_secrets(tmp_path):
    priced = '""" # BEGIN TEST CONFIG\npoints: 2\nhidden: true\n""" # END TEST CONFIG\n'
    listed = "autograder_files: [key.txt]\nfiles: [rate.txt]"
    master = notebook(
        cell(f"# ASSIGNMENT CONFIG\ngenerate:\n  seed: 424242\n{listed}", "raw"),
        "import random\nrate = int(open('rate.txt').read())",
        *question(
            "name: q1\npoints: 5",
            cell("def scale(n):\n    return n * rate + 0 * 7001 # SOLUTION"),
            cell("scale(1)", shows="3"),
            cell("# HIDDEN\nscale(-7002) == int(open('key.txt').read())", shows="True"),
            cell(priced + "scale(0)", shows="0"),
        ),
        *question(
            "name: q2\nall_or_nothing: true\npoints: 4",
            cell("roll = random.randrange(1000) # SOLUTION"),
            cell("roll < 1000", shows="True"),
            cell("# HIDDEN\nroll == random.Random(424242).randrange(1000)", shows="True"),
        ),
        *question(
            "name: q3",
            cell("# BEGIN SOLUTION\nqueue = [1, 2]\n# END SOLUTION"),
            cell("queue.pop()", shows="2"),
            cell("queue", shows="[1]"),
        ),
        *question("name: q4\nmanual: true\npoints: 3", cell("Because of 7003.", "markdown")),
    )
    files = {"hw.ipynb": master, "rate.txt": "3", "key.txt": "-21006"}
    course, _ = convert(tmp_path, files, "hw.ipynb")

    def answer(scale, roll):
        return {
            "my copy.ipynb": notebook(
                "import otter, random\ngrader = otter.Notebook()\nrandom.random()",
                f"def scale(n):\n    return {scale}",
                'grader.check("q1")',
                f"scale = None\nroll = {roll}\nqueue = [1, 2]",
            )
        }

    results = course.batch(
        {"right": answer("3 * n", "random.randrange(1000)"), "wrong": answer("abs(3 * n)", "-1")}
    )
    assert results["right"].score == 10
    assert scores(results["wrong"]) == {
        "q1 - 1": 1.5,
        "q1 - 2": 0,
        "q1 - 3": 2,
        "q2: public tests": 0,
        "q2": 0,
        "q3 - 1": 0.5,
        "q3 - 2": 0.5,
    }
    assert results["wrong"].failed == ["q1 - 2", "q2"]
    assert results["wrong"].tests["q1 - 3"]["visibility"] == "hidden"
    assert "name: q4\n    points: 3" in (tmp_path / "assignments/task/assignment.yaml").read_text()
    kit = kit_text(course)
    assert "scale(1)" in kit
    assert not [secret for secret in ("7001", "7002", "7003", "21006", "424242") if secret in kit]


@pytest.mark.slow
def test_a_solved_notebook_beside_tests_in_both_of_otters_formats(tmp_path):
    files = {
        "hw.ipynb": notebook(
            "import otter\ngrader = otter.Notebook()",
            "def half(n):\n    if n % 2:\n        raise ValueError('odd')\n    return n // 2",
            cell('grader.check("q1")', "markdown"),
            "words = ['a', 'b']",
        ),
        "tests/q1.py": '''
            test = {"name": "q1", "points": [1, 2, 4], "suites": [{"cases": [
                {"code": ">>> half(4)\\n2", "hidden": False},
                {"code": """
                    >>> half(3)
                    Traceback (most recent call last):
                    ValueError: odd
                    """},
                {"code": ">>> print(half(7002), 'and more')  # doctest: +ELLIPSIS\\n3501 ..."},
            ]}]}
        ''',
        "tests/q2.py": """
            from otter.test_files import test_case
            OK_FORMAT = False
            name = "q2"
            SECRET = ["a", "b", 7003]

            @test_case(points=0.5, failure_message="Count them.")
            def test_length(words):
                assert len(words) == 2

            @test_case(points=8, hidden=True)
            def test_content(env):
                assert env["words"] == SECRET[:2]

            @test_case()
            def test_unpriced(words):
                assert words
        """,
        "blank.ipynb": notebook("def half(n):\n    ...", 'grader.check("q1")', "words = ..."),
    }
    course, _ = convert(tmp_path, files, starter="blank.ipynb")
    wrong = notebook("def half(n):\n    return n // 2", "words = ['b', 'a']")
    results = course.batch({"wrong": {"hw.ipynb": wrong}, "empty": {"hw.ipynb": notebook("1")}})
    assert list(scores(results["wrong"]).values()) == [1, 0, 4, 0.5, 0, 0]
    assert results["empty"].score == 0
    assert "Count them." in results["empty"].output("q2 - 1")
    kit = kit_text(course)
    assert not [secret for secret in ("7002", "7003", "ValueError('odd')") if secret in kit]


@pytest.mark.slow
def test_nbgrader_cells_score_as_there(tmp_path):
    def test(name, points, code):
        return cell(code, grade=True, grade_id=name, points=points)

    def first(body, limit="LIMIT = 10", hidden=""):
        return notebook(
            cell(limit, locked=True, grade_id="limit"),
            cell(f"def cap(n):\n{textwrap.indent(body, '    ')}", solution=True, grade_id="cap"),
            test("small", 1, f"assert cap(1) == 1\n{hidden}"),
            test("large", 2, "assert cap(big) == LIMIT"),
            test("share", 4, "2 * (cap(2) == 2) + 2 * (cap(-1) == -1)"),
            cell("Since 7003.", "markdown", grade=True, solution=True, grade_id="why", points=3),
        )

    def second(value):
        return notebook(
            cell(f"size = {value}", solution=True, grade_id="size"),
            test("small", 8, "assert size == 5"),
        )

    hidden = "### BEGIN HIDDEN TESTS\nbig = 7002\nassert cap(0) == 0\n### END HIDDEN TESTS"
    solution = "### BEGIN SOLUTION\nreturn min(n, LIMIT, 7001)\n### END SOLUTION"
    files = {"ps/one.ipynb": first(solution, hidden=hidden), "ps/two.ipynb": second("7004 - 6999")}
    course, _ = convert(tmp_path, files)
    noisy = "import sys\nprint('oh', file=sys.stderr)\nreturn min(n, LIMIT)"
    results = course.batch(
        {
            "right": {"one.ipynb": first("return min(n, 10)"), "two.ipynb": second(5)},
            "edited": {"one.ipynb": first("return min(abs(n), 20)", limit="LIMIT = 20")},
            "noisy": {"one.ipynb": first(noisy), "two.ipynb": second(5)},
        }
    )
    assert results["right"].score == 15
    assert scores(results["edited"]) == {
        "small in one: public tests": 0,
        "small in one": 1,
        "large": 0,
        "share": 2,
        "small in two": 0,
    }
    assert results["noisy"].score == 8
    assert "name: why\n    points: 3" in (tmp_path / "assignments/task/assignment.yaml").read_text()
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "7004") if secret in kit]


@pytest.mark.slow
def test_verify_asks_no_check_to_run_test_cells_or_what_is_marked_by_eye(tmp_path):
    def unused(name):
        return f"def {name}():\n    return 0"

    files = {
        "hw.ipynb": notebook(
            cell("size = 1", solution=True, grade_id="size"),
            cell("if size != 1:\n    raise AssertionError", grade=True, grade_id="q", points=1),
            cell(unused("by_eye"), grade=True, solution=True, grade_id="why", points=3),
            cell(unused("forgotten"), solution=True, grade_id="more"),
        )
    }
    course, _ = convert(tmp_path, files)
    said = course.run("verify", "task", "--quick", "-j", "1").stdout
    assert "PASS The checks run part of the reference" in said
    assert said.count("No check runs this") == 1 and "def forgotten" in said


@pytest.mark.slow
def test_a_shared_config_file_and_a_rehearsal_of_the_zip(tmp_path):
    config = "# ASSIGNMENT CONFIG\nconfig_file: ../shared.yml\ngenerate: {show_hidden: true}"
    master = notebook(
        cell(config, "raw"),
        *question(
            "name: q1",
            cell("size = 3 # SOLUTION"),
            cell("def test_type(size):\n    assert size > 0\n\ntest_type(size)"),
            cell("# HIDDEN\ndef test_value(size):\n    assert size == 3\n\ntest_value(size)"),
        ),
    )
    shared = "tests: {ok_format: false}\ngenerate: {points_possible: 10}"
    course, _ = convert(tmp_path, {"hw/hw.ipynb": master, "shared.yml": shared}, "hw/hw.ipynb")
    answer = write(tmp_path / "answer", {"hw.ipynb": notebook("size = 4")})
    course.run("gradescope", "task", "-o", "autograder.zip")
    course.run("rehearse", "autograder.zip", answer, "-o", "results.json")
    tests = json.loads((tmp_path / "results.json").read_text())["tests"]
    assert [(test["score"], test["max_score"], test["visibility"]) for test in tests] == [
        (5, 5, "visible"),
        (0, 5, "after_published"),
    ]


@pytest.mark.slow
def test_otters_tests_in_a_notebooks_metadata(tmp_path):
    cases = [{"code": ">>> size > 0\nTrue", "hidden": False}, {"code": ">>> size\n7001"}]
    solved = json.loads(notebook("size = 7001 # SOLUTION", 'grader.check("q1")'))
    tests = {"q1": {"name": "q1", "points": 4, "suites": [{"cases": cases}]}}
    solved["metadata"] = {"otter": {"OK_FORMAT": True, "tests": tests}}
    course, _ = convert(tmp_path, {"hw.ipynb": json.dumps(solved)})
    assert scores(course.grade({"hw.ipynb": notebook("size = 1")})) == {"q1 - 1": 2, "q1 - 2": 0}
    assert "suites" not in (tmp_path / "reference/task/hw.ipynb").read_text()


@pytest.mark.slow
def test_a_students_nbgrader_copy_with_a_module_and_tests_that_cannot_be_converted(tmp_path):
    def version(answer, test, *more):
        return notebook(
            cell(answer, solution=True, grade_id="size", checksum="0"),
            cell("def extra():\n    raise NotImplementedError", solution=True, grade_id="extra"),
            cell("YOUR ANSWER HERE", "markdown", solution=True, grade=True, grade_id="why"),
            *more,
            cell(test, grade=True, grade_id="q1", points=2),
            cell("### AUTOTEST size", grade=True, grade_id="q2", points=1),
            cell("assert size ==", grade=True, grade_id="q3", points=1),
        )

    test = "assert size == int(open('size.txt').read())"
    copy = cell("print(7001)", grade=True, grade_id="q1", points=2)
    solved = version("import shapes\nsize = shapes.area(3)", "# assert\nsize + 7002", copy)
    files = {
        "solved/hw.ipynb": solved,
        "solved/hw-Copy1.ipynb": solved,
        "solved/hw.py": "size = 7003",
        "solved/shapes.py": "def area(n):\n    return n * n + 0 * 7004",
        "blank/ps1/hw.ipynb": version("raise NotImplementedError", test),
        "blank/ps1/size.txt": "9",
    }
    course, said = convert(tmp_path, files, "solved", starter="blank")
    assert '"q2" was set aside. Only nbgrader' in said and '"q3" was set aside. It is not' in said
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "7004") if secret in kit]
    answer = {"hw.ipynb": version("from shapes import area\nsize = area(3)", test)}
    results = course.batch(
        {
            "right": {**answer, "shapes.py": "def area(n):\n    return n**2"},
            "wrong": {**answer, "shapes.py": "def area(n):\n    return n"},
        }
    )
    assert (results["right"].score, results["wrong"].score) == (2, 0)
    # Without the blank version, an answer in a cell that the student added stays secret too.
    added = version("", "assert size == 9", "import math", "size = 9 + 0 * 7005")
    convert(tmp_path / "no blank", {"hw.ipynb": added})
    starter = (tmp_path / "no blank/starter/task/hw.ipynb").read_text()
    assert "import math" in starter and "7005" not in starter


@pytest.mark.slow
def test_otters_answers_are_in_a_module_with_the_notebooks_name(tmp_path):
    lab = notebook(
        "from lab import *\nfrom units import SIDE",
        "got = area(SIDE)",
        'grader.check("q1")',
        "grader.export(\npdf=False)",
    )
    cases = [{"code": ">>> got\n9", "hidden": False}]
    test = {"name": "q1", "points": [1, 2], "suites": [{"cases": cases}]}
    files = {
        "solved/lab.ipynb": lab,
        "solved/Untitled.ipynb": notebook("7001"),
        "solved/lab.py": "def area(n):\n    return n * n + 0 * 7002",
        "solved/units.py": "SIDE = 3  # 7003",
        "blank/lab.ipynb": lab,
        "blank/lab.py": "def area(n):\n    ...",
        "blank/units.py": "SIDE = 3",
        "blank/tests/q1.py": f"test = {test!r}",
        "blank/tests/q2.py": "OK_FORMAT = True\ntest = {",
    }
    course, said = convert(tmp_path, files, "solved", starter="blank")
    assert "q2 was left out. Its tests can't be read" in said
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003") if secret in kit]
    assert "selfcheck.pack()" in (tmp_path / "kit/lab.ipynb").read_text()
    right = {"lab.py": "def area(n):\n    return n**2"}
    results = course.batch(
        {
            "alone": right,
            "both": {**right, "lab.ipynb": lab},
            "wrong": {"lab.py": "def area(n):\n    return n", "units.py": "SIDE = 9"},
        }
    )
    assert [results[name].score for name in ("alone", "both", "wrong")] == [3, 3, 0]
    # Without the blank version, the solved module is still kept from students.
    files["solved/tests/q1.py"] = files["blank/tests/q1.py"]
    course, _ = convert(tmp_path / "no blank", files, "solved")
    assert "7002" not in kit_text(course)


@pytest.mark.slow
def test_a_gradescope_zip_goes_inside_only_where_it_must(tmp_path):
    opening = "import unittest\nfrom gradescope_utils.autograder_utils.decorators import *\n"
    files = {
        "run_autograder": "cp /autograder/submission/twice.py /autograder/source/twice.py",
        "run_tests.py": "suite = unittest.defaultTestLoader.discover('tests')",
        "twice_solution.py": "def twice(n):\n    return 2 * n + 0 * 7001\n",
        "tests/test_values.py": opening
        + textwrap.dedent("""
            import twice, twice_solution
            class Values(unittest.TestCase):
                @weight(1)
                def test_two(self):
                    self.assertEqual(twice.twice(2), twice_solution.twice(2))
                @weight(2)
                def test_three(self):
                    self.assertEqual(twice.twice(3), 6)
        """),
        "tests/test_text.py": opening
        + textwrap.dedent("""
            class Text(unittest.TestCase):
                @weight(4)
                @visibility("hidden")
                def test_no_power(self):
                    with open("/autograder/submission/twice.py") as file:
                        self.assertNotIn("**", file.read(), 7002)
                @weight(8)
                @visibility("hidden")
                def test_large(self):
                    import twice
                    self.assertEqual(twice.twice(7003), 14006)
        """),
    }
    with zipfile.ZipFile(tmp_path / "autograder.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    zipped = {"autograder.zip": (tmp_path / "autograder.zip").read_bytes()}
    course, said = convert(tmp_path, zipped, "autograder.zip")
    assert 'In "test_text", test_no_power must run `inside`' in said
    spec = (tmp_path / "assignments/task/assignment.yaml").read_text()
    assert spec.count("inside:") == 1 and "inside: [test_no_power]" in spec
    results = course.batch(
        {
            "right": {"twice.py": "def twice(n):\n    return n + n\n"},
            "wrong": {"twice.py": "def twice(n):\n    return n ** 2\n"},
            "power": {"twice.py": "def twice(n):\n    return n * 2**1\n"},
            "blank": {"twice.py": "def twice(n):\n    pass\n"},
        }
    )
    assert [results[name].score for name in ("right", "wrong", "power", "blank")] == [15, 1, 11, 0]
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "test_three") if secret in kit]


@pytest.mark.slow
def test_a_master_with_fences_prompts_test_functions_and_a_seed_variable(tmp_path):
    def fenced(text):
        return cell(f"```otter\n{text}\n```", "markdown")

    seed = "seed: {variable: start, autograder_value: 7002, student_value: 5}"
    solution = '''
        start = 7002
        for step in [7001]: # SOLUTION
            pass
        """ # BEGIN PROMPT
        hint = ...
        """; # END PROMPT
    '''
    master = notebook(
        fenced(f"# ASSIGNMENT CONFIG\ntests: {{ok_format: false}}\n{seed}"),
        fenced("# BEGIN QUESTION\nname: 1a\npoints: {each: 2}"),
        *block("SOLUTION", cell(solution), cell("after = start + 1 # SOLUTION")),
        *block(
            "TESTS",
            cell("def test_type(after):\n    assert type(after) is int\n\ntest_type(after)"),
            cell("# HIDDEN\ndef test_value(after):\n    assert after == 7003\n\ntest_value(after)"),
        ),
        fenced("# END QUESTION"),
    )
    course, _ = convert(tmp_path, {"hw.ipynb": master})
    starter = (tmp_path / "starter/task/hw.ipynb").read_text()
    assert "start = 5" in starter and "hint = ..." in starter
    assert "700" not in starter and "PROMPT" not in starter
    results = course.batch(
        {
            "right": {"hw.ipynb": notebook("start = 5", "after = start + 1")},
            "copied": {"hw.ipynb": notebook("start = 5", "after = 6")},
        }
    )
    assert results["right"].score == 4
    assert scores(results["copied"]) == {"1a - 1": 2, "1a - 2": 0}


def solved_beside_blank():
    def version(total, why):
        settings = "<!--\n    BEGIN QUESTION\n    name: q2\n    manual: true\n    points: 4\n-->"
        return notebook(
            "import otter\ngrader = otter.Notebook()",
            "def given(path):\n    return int(open(path).read())",
            f"total = {total}\nsize = given('data/size.txt')",
            'grader.check("q1")',
            cell(f"<!-- BEGIN QUESTION -->\n![A graph](graph.png) Why?\n{settings}", "markdown"),
            cell(why, "markdown"),
            cell("<!-- END QUESTION -->\n<!-- BEGIN QUESTION -->\n### Part 3\nHow?", "markdown"),
            cell(why, "markdown"),
            cell("<!-- END QUESTION -->", "markdown"),
        )

    case = {"code": ">>> total + size\n5", "hidden": False}
    return {
        "hw_solution.ipynb": version("2 + 0 * 7001", "Since ![7002](proof.png)"),
        "hw.ipynb": version("...", "_Type here._"),
        "tests/q1.py": "test = " + repr({"name": "q1", "points": 1, "suites": [{"cases": [case]}]}),
        "data/size.txt": "3",
        "data/expected.txt": "7003",
        "key/size.txt": "7004",
        "graph.png": "a graph",
        "proof.png": "7005",
    }


@pytest.mark.slow
def test_a_solved_notebook_without_marks_needs_the_blank_one(tmp_path):
    files = solved_beside_blank()
    _, said = convert(tmp_path / "unmarked", files, "hw_solution.ipynb")
    assert "which cells are answers" in said and "--starter" in said
    marked = files["hw_solution.ipynb"].replace(b"7001", b"7001 # SOLUTION")
    _, said = convert(tmp_path / "half", files | {"marked.ipynb": marked}, "marked.ipynb")
    assert "which cell answers q2" in said
    starters = tmp_path.glob("*/starter/task/*.ipynb")
    assert [json.loads(path.read_bytes())["cells"] for path in starters] == [[], []]
    master = notebook(*question("name: q3", cell("size = 3"), cell("size", shows="3")))
    _, said = convert(tmp_path, {"master.ipynb": master}, "master.ipynb")
    assert "which lines answer q3" in said
    assert json.loads((tmp_path / "starter/task/master.ipynb").read_bytes())["cells"] == []


@pytest.mark.slow
def test_the_blank_notebook_is_shipped_and_written_questions_keep_their_points(tmp_path):
    course, _ = convert(tmp_path, solved_beside_blank(), starter="hw.ipynb")
    spec = (tmp_path / "assignments/task/assignment.yaml").read_text()
    assert "name: q2\n    points: 4" in spec and "name: Part 3" in spec
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "7004", "7005") if secret in kit]
    starter = (tmp_path / "kit/hw.ipynb").read_text()
    assert "return int(open(path).read())" in starter and "size = given(" in starter
    assert "selfcheck.check" in starter and "otter" not in starter
    assert (tmp_path / "kit/graph.png").exists()
    assert course.grade({"hw.ipynb": starter.replace("total = ...", "total = 2")}).score == 1


@pytest.mark.slow
def test_a_starter_folder_for_a_plain_solution(tmp_path):
    stub = "import units\n\n\ndef inches(feet):\n    pass  # Your turn.\n"
    files = {
        "lengths.py": "import units\ndef inches(feet):\n    return feet * units.FOOT + 0 * 7001\n",
        "units.py": "FOOT = 12\n",
        "test_lengths.py": "import lengths\ndef test_two():\n    assert lengths.inches(2) == 24",
        "handout/lengths.py": stub,
        "handout/units.py": "FOOT = 12\n",
    }
    _, said = convert(tmp_path, files, "lengths.py", starter="lengths.py", status=2)
    assert "the same" in said
    course, _ = convert(tmp_path, files, starter="handout")
    assert "7001" not in kit_text(course)
    assert (tmp_path / "kit/lengths.py").read_text() == stub
    assert not course.grade({"lengths.py": stub.replace("pass", "return units.FOOT * feet")}).failed


@pytest.mark.slow
def test_a_master_ships_only_what_otter_would(tmp_path):
    included = cell("Fill in this table.", "markdown") | {"metadata": {"tags": ["otter_include"]}}
    master = notebook(
        cell("# ASSIGNMENT CONFIG\nfiles: [rates.txt]\nstudent_files: [tax.py]", "raw"),
        cell("## Ignoring nothing", "markdown"),
        cell("## Ignore the outliers", "markdown"),
        cell("## Ignore ##\n7001", "markdown"),
        "import tax\nnames = ['rates.txt', 'worked.txt']",
        *question("name: q1\nmanual: true", included),
        *question(
            "name: q2",
            cell("owed = tax.due(10) # SOLUTION"),
            cell("owed", shows="20"),
            cell("tax.due(7002)  # hidden", shows="14004"),
        ),
    )
    files = {"hw.ipynb": master, "rates.txt": "2", "key/rates.txt": "7003", "worked.txt": "7004"}
    files["tax.py"] = "def due(n):\n    return n * int(open('rates.txt').read()) + 0 * 7005"
    course, said = convert(tmp_path, files)
    assert "Students don't get worked.txt" in said
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "7004", "7005") if secret in kit]
    assert "Fill in this table." in kit and "Ignore the outliers" in kit
    answer = {"hw.ipynb": notebook("import tax\nowed = tax.due(10)")}
    results = course.batch(
        {
            "right": {**answer, "tax.py": "def due(n):\n    return n + n"},
            "wrong": {**answer, "tax.py": "def due(n):\n    return n"},
        }
    )
    assert (results["right"].score, results["wrong"].score) == (1, 0)


@pytest.mark.slow
def test_an_nbgrader_courses_settings_are_read_and_not_run(tmp_path):
    config = """
        raise SystemExit("This file was run.")
        c.ClearSolutions.begin_solution_delimeter = "DEBUT"
        c.ClearSolutions.end_solution_delimeter = "FIN"
        c.ClearHiddenTests.begin_test_delimeter = "CACHE {"
        c.ClearHiddenTests.end_test_delimeter = "} CACHE"
        c.CourseDirectory.ignore = ["*.key"]
    """
    solution = "def half(n):\n    # DEBUT\n    return n // 2 + 0 * 7001\n    # FIN"
    test = "assert half(2) == 1\n# CACHE {\nassert half(7002) == 3501\n# } CACHE"
    files = {
        "nbgrader_config.py": "c.ClearHiddenTests.begin_test_delimeter = MARK",
        "source/ps/hw.ipynb": notebook(
            cell(solution, solution=True, grade_id="half"),
            cell(test, grade=True, grade_id="q", points=1),
        ),
        "source/ps/hw.key": "7003",
        "source/ps/tour.ipynb": notebook(cell("1", shows="7004")),
    }
    _, said = convert(tmp_path, files, "source/ps", status=2)
    assert "nbgrader_config.py:1" in said
    course, _ = convert(tmp_path, files | {"nbgrader_config.py": config}, "source/ps")
    kit = kit_text(course)
    assert not [secret for secret in ("7001", "7002", "7003", "7004") if secret in kit]
    assert "def half(n):" in (tmp_path / "kit/hw.ipynb").read_text()


@pytest.mark.slow
def test_code_in_a_locked_cell_or_its_copy_is_never_discarded(tmp_path):
    def locked(code):
        return cell(code, locked=True, grade_id="given")

    def test(code, name="q"):
        return cell(code, grade=True, grade_id=name, points=1)

    answer, check = "def top():\n    return stack.pop()", "assert top() == 3"
    given, last = locked("stack = [1, 2, 3]"), test("assert top() == 2", "later")
    solution = cell(answer, solution=True, grade_id="q")  # as if copied from the test
    course, _ = convert(tmp_path, {"hw.ipynb": notebook(given, solution, test(check), last)})
    right = {
        "copies": [given, test("a = 1"), test("b = 2"), test("c = 3"), test(answer), test(check)],
        "same_id": [given, solution, test(check)],
        "above_the_test": [given, test(f"{answer}\n{check}")],
        "in_the_given_cell": [locked(f"stack = [1, 2, 3]\n{answer}"), test(check)],
        "broken_given_cell": [locked("stack = open('C:/mine.txt')"), solution, test(check)],
        "edited_test": [given, solution, test("assert top() == 3, 'Why?'")],
    }
    wrong = [given, test("def top():\n    return 0\nassert top() == 0")]
    every = right | {"wrong": wrong}
    results = course.batch({name: {"hw.ipynb": notebook(*every[name], last)} for name in every})
    assert {name: results[name].score for name in every} == dict.fromkeys(right, 2) | {"wrong": 0}
