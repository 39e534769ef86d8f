"""Right code is never accused, and plain ways around a rule are caught."""

import pytest
from harness import Course

SPEC = """
    title: T
    submit: [task.py]
    optional: [test_task.py]
    requires: [f(xs)]
    checks:
      - name: all
        points: 1
        forbid: [sorted, sum, .sort, list.count, heapq, math.sqrt, while, recursion]
      - name: within
        points: 1
        forbid: [loops]
        within: [f]
"""
F = "def f(xs):\n    "
PLAIN = F + "return xs\n"
TREE = "class T:\n  def __init__(self): self.kid = T()\n  def {0}(self): {1}\n" + F + "return xs"
RUN = "class Run:\n  def __init__(self, xs): self.xs = list(xs)\n  def sort(self): return self.xs\n"
# fmt: off
ALLOWED = {
    "variable": F + "sorted = list(xs)\n    return sorted",
    "parameter": "def f(sum): return sum",
    "comment": F + '"""Not sorted(xs)."""\n    return xs  # xs.sort()',
    "own_function": "def sorted(xs): return xs\n" + F + "return sorted(xs)",
    "later_function": F + "return sum(xs)\ndef sum(xs): return 0",
    "top_variable": "sum = 0\nfor n in [1]:\n  if n > 1: print(sorted)\n  sorted = sum\n" + PLAIN,
    "closure": F + "sum = 0\n    def g(): return sum\n    return g()",
    "global": "def g():\n  global sum\n  sum = 1\n" + F + "return sum",
    "walrus": "def g(xs):\n  [(sum := x) for x in xs]\n  return sum\n" + PLAIN,
    "pattern": F + "match xs:\n      case [_, *sum]: return sum",
    "own_method": "class S:\n  def sort(self): return 1\n  def g(self): return self.sort()\n"
                  + F + "s = S()\n    return s.sort() + S().sort() + S.sort(s)",
    "own_field": "class C:\n  def __init__(self): self.count = 0\n" + F + "return xs.count + 1",
    "own_part": "class A:\n  def sort(self): return 1\n" + TREE.format("g", "self.a.sort()")
                .replace("kid = T", "a = A"),
    "own_module": {"task.py": "import mine\n" + F + "return mine.sort(xs)",
                   "mine.py": "def sort(xs): return xs"},
    "own_star": {"task.py": "from mine import *\n" + F + "return sorted(xs)",
                 "mine.py": "def sorted(xs): return xs"},
    "renamed": {"task.py": "from mine import g as f", "mine.py": "def g(xs): return xs"},
    "own_member_in_helper": {"task.py": "from mine import sqrt\n" + F + "return sqrt(4)",
                             "mine.py": "from math import *\ndef sqrt(x): return x ** 0.5"},
    "own_tests": {"task.py": PLAIN, "test_task.py": "assert sorted([]) == []"},
    "stray": {"task.py": PLAIN, "old.py": "sorted([])"},
    "main_guard": PLAIN + "if __name__ == '__main__':\n  assert f([]) == sorted([])",
    "other_member": "import math\n" + F + "return math.floor(xs)",
    "same_name": "class A:\n  def f(self): return f(1)\n" + F + "f.calls = 1\n    return xs",
    "own_method_unpacked": RUN + F + "a, b = Run(xs), Run(xs)\n    return a.sort()",
    "same_name_in_helper": {"task.py": "import mine\n" + F + "return mine.f(xs)", "mine.py": PLAIN},
    "stray_unparsable": {"task.py": PLAIN, "old.py": "def ("},
    "imported_to_try": {"task.py": PLAIN + "if __name__ == '__main__': import trial",
                        "trial.py": "sorted([])"},
    "variable_like_a_function": "def g(xs): return [x for x in xs]\n" + F + "g = xs\n    return g",
    "method_like_a_lists": "class A:\n  def copy(self): return [x for x in self]\n"
                           + F + "return list(xs).copy()",
    "modules_function": "import itertools\n" + F + "return next(itertools.count())",
    "namespace": "import types\n" + F + "return types.SimpleNamespace(sort=len).sort(xs)",
    "passed_on": RUN + "def g(run): return run.sort()\n" + F + "return g(Run(xs))",
    "long_chain": F + "if xs: return 0\n" + "    elif xs: return 1\n" * 600,
}
CAUGHT = {
    "call": (F + "return sorted(xs)", "`sorted`, which is not allowed here.\n"
             "Where:    task.py, line 2\n              return sorted(xs)"),
    "alias": ("s = sorted\n" + F + "return s(xs)", "`sorted`"),
    "itself": ("sorted = sorted\n" + F + "return sorted(xs)", "`sorted`"),
    "default": ("def f(xs, sorted=sorted): return sorted(xs)", "`sorted`"),
    "saved": ("s = sorted\ndef sorted(xs): return s(xs)\n" + PLAIN, "`sorted`"),
    "overwritten": ("sum = sum([1])\n" + PLAIN, "`sum`"),
    "other_scope": ("def g(sorted): pass\n" + F + "return sorted(xs)", "`sorted`"),
    "class_scope": ("class A:\n  sum = 1\n  def g(self): return sum([])\n" + PLAIN, "`sum`"),
    "source": (PLAIN + "[sorted for sorted in sorted([])]", "`sorted`"),
    "guard_variable": (F + "return sum(xs)\nif __name__ == '__main__': sum = 1", "`sum`"),
    "false_guard": ("__name__ = '__main__'\nif __name__ == '__main__': f = sorted\n" + PLAIN,
                    "`sorted`"),
    "builtins": ("import builtins as b\n" + F + "return b.sorted(xs)", "`sorted`"),
    "from_builtins": ("from builtins import sorted as s\n" + F + "return s(xs)", "`sorted`"),
    "table": (F + "return __builtins__['sorted'](xs)", "`sorted`"),
    "eval": (F + "return eval(f'sorted({xs})')", "line 2"),
    "method": (F + "xs.sort()", "`.sort`"),
    "unbound": (F + "list.sort(xs)", "`.sort`"),
    "qualified_rule": (F + "return xs.count(1)", "`.count`"),
    "on_a_field": (TREE.format("sort", "self.items.sort()"), "`.sort`"),
    "beside_own_method": (RUN + F + "ys = list(xs)\n    ys.sort()\n    Run(xs)", "`.sort`"),
    "on_a_list_field": (RUN.replace("return self.xs", "self.xs.sort()") + F + "Run(xs)", "`.sort`"),
    "on_an_argument": (RUN + F + "xs.sort()\n    return Run(xs)", "`.sort`"),
    "on_its_copy": (RUN + F + "xs = list(xs)\n    xs.sort()\n    return Run(xs)", "`.sort`"),
    "unused_own_method": (RUN + F + "xs.sort()", "`.sort`"),
    "on_the_path": ({"task.py": "import sys; sys.path.append('lib')\nfrom mine import g\n" + PLAIN,
                     "lib/mine.py": "def g(xs): xs.sort()"}, "lib/mine.py, line 1"),
    "library_in_a_folder": ({"task.py": "import heapq\n" + PLAIN, "heapq/a.py": "",
                             "old/heapq.py": ""}, "`import heapq`"),
    "through_two_files": ({"task.py": "import mine\n" + F + "return mine.f(xs)",
                           "mine.py": F + "return f(xs)"}, "recursion"),
    "inherited": (TREE.format("g", "self.sort()"), "`.sort`"),
    "getattr": (F + "getattr(xs, 'sort')()", "`.sort`"),
    "methodcaller": ("from operator import *\n" + F + "methodcaller('sort')(xs)", "`.sort`"),
    "module": (F + "from heapq import nsmallest\n    return 1", "`import heapq`"),
    "dunder_import": (F + "return __import__('heapq')", "`import heapq`"),
    "member": ("from math import sqrt as root\n" + F + "return root(2)", "`math.sqrt`"),
    "star": ("from math import *\n" + F + "return sqrt(2)", "`math.sqrt`"),
    "module_alias": ("import math\nm = math\n" + F + "return m.sqrt(2)", "`math.sqrt`"),
    "helper": ({"task.py": "from mine import f", "mine.py": F + "xs.sort()"}, "mine.py, line 2"),
    "member_of_helper": ({"task.py": "from mine import sqrt\n" + F + "return sqrt(4)",
                          "mine.py": "from math import sqrt"}, "`math.sqrt`"),
    "module_of_helper": ({"task.py": "import mine\n" + F + "return mine.m.sqrt(4)",
                          "mine.py": "import math as m"}, "`math.sqrt`"),
    "stars_of_helpers": ({"task.py": "from mine import *\n" + F + "return sqrt(4)",
                          "mine/__init__.py": "from .more import *",
                          "mine/more.py": "from math import *"}, "`math.sqrt`"),
    "test_as_helper": ({"task.py": "from test_task import f", "test_task.py": F + "xs.sort()"},
                       "`.sort`"),
    "while": (F + "while xs: xs.pop()", "a `while` loop"),
    "recursion": (F + "return f(xs[1:])", "recursion"),
    "mutual": (F + "return g(xs)\ndef g(xs): return f(xs)", "recursion"),
    "mapped": (F + "return list(map(f, xs))", "recursion"),
    "lambda": ("f = lambda xs: f(xs[1:])", "recursion"),
    "by_method": (TREE.format("g", "self.kid.g()"), "recursion"),
    "starter": (F + '"""To do."""\n    raise NotImplementedError', "only the starter"),
    "passes": (F + "pass\nif __name__ == '__main__': print(f([]))", "only the starter"),
    "unrelated": ("def g(): return 1", "is missing"),
    "absent": ({"notes.txt": "Sorry."}, "task.py is missing"),
    "syntax": (F + "return (", "syntax error on line 2"),
}
# fmt: on
LOOPING = "def g(xs): return [x for x in xs]\n"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    submissions = ALLOWED | {name: files for name, (files, _) in CAUGHT.items()}
    submissions |= {"apart": LOOPING + PLAIN, "reached": LOOPING + F + "return g(xs)"}
    assert len(submissions) == len(ALLOWED) + len(CAUGHT) + 2
    return Course(tmp_path_factory.mktemp("forbid"), SPEC, PLAIN).batch(submissions)


@pytest.mark.parametrize("name", ALLOWED)
def test_allowed(results, name):
    assert [results[name].output(check) for check in results[name].failed] == []


@pytest.mark.parametrize("name", CAUGHT)
def test_caught(results, name):
    assert results[name].tests["all"]["score"] == 0
    assert CAUGHT[name][1] in results[name].output("all")


def test_within_follows_what_a_function_uses(results):
    assert results["apart"].failed == []
    assert results["reached"].failed == ["within"]


def test_what_the_text_leaves_in_doubt_is_found_by_running(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        requires: [f(xs)]
        checks:
          - {name: works, points: 1, call: "f([1])"}
          - {name: rule, points: 1, forbid: [.sort]}
    """
    sorting = RUN + "def order(it): return it.sort()\n" + F
    built = F + "return __import__('enim'[::-1]).g(xs)"
    mine = "def g(xs):\n    xs.sort()\n    return xs"
    results = Course(tmp_path, spec, {"task.py": PLAIN, "old.py": mine}).batch(
        {
            "own": sorting + "return order(Run(xs))",
            "lists": sorting + "order(xs)\n    return order(Run(xs))",
            "never_imported": {"task.py": PLAIN, "mine.py": mine},
            "imported": {"task.py": built, "mine.py": mine},
        }
    )
    assert results["own"].failed == results["never_imported"].failed == []
    assert results["lists"].failed == results["imported"].failed == ["rule"]
    assert "task.py, line 4" in results["lists"].output("rule")
    assert "mine.py, line 2" in results["imported"].output("rule")


def test_a_script_is_read_under_its_main_guard(tmp_path):
    spec = "{title: T, submit: [task.py], checks: [{name: all, points: 1, forbid: [max]}]}"
    script = "if __name__ == '__main__':\n    max = {}\n    print(max)"
    assert Course(tmp_path, spec, script.format(1)).grade(script.format("max(1, 2)")).score == 0
