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
TREE = "class T:\n  def __init__(self): self.kid = T()\n  def {0}(self): {1}\n" + F + "T().{0}()"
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
    "trial_function": PLAIN + "def main(): print(sorted([]))\nif __name__ == '__main__': main()",
    "trial_at_the_top": PLAIN + "def demo(): assert f([]) == sorted([])\ndemo()\nn = sum(f([]))",
    "trial_import": "import heapq\n" + PLAIN + "def demo(): heapq.heapify(f([]))",
    "first_attempt": F + "return sorted(xs)\nprint(f([]))\n" + PLAIN,
    "unused_method": RUN + "  def check(self): return sorted(self.xs)\n" + F + "Run(xs).sort()",
    "unused_inner": F + "def check(): return sorted(xs)\n    return xs",
    "dead_code": PLAIN + "    return sorted(xs)",
    "from_a_list": RUN + F + "return [Run(xs)][0].sort()",
    "rebound": RUN + F + "xs = Run(xs)\n    return xs.sort()",
    "named_tuple": "from collections import namedtuple\n" + F
                   + "return namedtuple('P', 'count')(1).count",
    "wrapper": "class A:\n  def __init__(self): self.xs = []\n  def pop(self): self.xs.pop()\n"
               "class B:\n  def __init__(self): self.xs = A()\n" + F + "B().xs.pop()",
    "super": "class A(list):\n  def pop(self): return super().pop()\n" + F + "return A(xs).pop()",
    "import_cycle": {"task.py": "from mine import *\n" + F + "return len(xs)",
                     "mine.py": "from task import *"},
    "long_chain": F + "if xs: return 0\n" + "    elif xs: return 1\n" * 600,
}
CAUGHT = {
    "call": (F + "return sorted(xs)", "`sorted`, which is not allowed here.\n"
             "Where:    task.py, line 2\n              return sorted(xs)"),
    "alias": ("s = sorted\n" + F + "return s(xs)", "`sorted`"),
    "itself": ("sorted = sorted\n" + F + "return sorted(xs)", "`sorted`"),
    "default": ("def f(xs, sorted=sorted): return sorted(xs)", "`sorted`"),
    "saved": ("s = sorted\ndef sorted(xs): return s(xs)\n" + F + "return sorted(xs)",
              "`sorted`"),
    "overwritten": ("sum = sum([1])\n" + F + "return sum", "`sum`"),
    "other_scope": ("def g(sorted): pass\n" + F + "return sorted(xs)", "`sorted`"),
    "class_scope": ("class A:\n  sum = 1\n  def g(self): return sum([])\n" + F + "A().g()",
                    "`sum`"),
    "source": (F + "return [sorted for sorted in sorted([])]", "`sorted`"),
    "guard_variable": (F + "return sum(xs)\nif __name__ == '__main__': sum = 1", "`sum`"),
    "false_guard": (PLAIN + "__name__ = '__main__'\nif __name__ == '__main__': f = sorted",
                    "`sorted`"),
    "builtins": ("import builtins as b\n" + F + "return b.sorted(xs)", "`sorted`"),
    "from_builtins": ("from builtins import sorted as s\n" + F + "return s(xs)", "`sorted`"),
    "table": (F + "return __builtins__['sorted'](xs)", "`sorted`"),
    "eval": (F + "return eval(f'sorted({xs})')", "line 2"),
    "method": (F + "xs.sort()", "`.sort`"),
    "unbound": (F + "list.sort(xs)", "`.sort`"),
    "qualified_rule": (F + "return xs.count(1)", "`.count`"),
    "on_a_field": (TREE.format("sort", "self.kid.sort()").replace("= T()", "= []"), "`.sort`"),
    "beside_own_method": (RUN + F + "ys = list(xs)\n    ys.sort()\n    Run(xs)", "`.sort`"),
    "on_a_list_field": (RUN.replace("return self.xs", "self.xs.sort()") + F + "Run(xs).sort()",
                        "`.sort`"),
    "on_an_argument": (RUN + F + "xs.sort()\n    return Run(xs)", "`.sort`"),
    "on_its_copy": (RUN + F + "xs = list(xs)\n    xs.sort()\n    return Run(xs)", "`.sort`"),
    "unused_own_method": (RUN + F + "xs.sort()", "`.sort`"),
    "on_the_path": ({"task.py": "import sys; sys.path.append('lib')\nfrom mine import g as f",
                     "lib/mine.py": "def g(xs): xs.sort()"}, "lib/mine.py, line 1"),
    "library_in_a_folder": ({"task.py": "import heapq\n" + F + "heapq.heapify(xs)",
                             "heapq/a.py": "", "old/heapq.py": ""}, "`import heapq`"),
    "imported_by_a_call": ({"task.py": F + "__import__('mine').g(xs)",
                            "mine.py": "def g(xs): xs.sort()"}, "mine.py, line 1"),
    "through_two_files": ({"task.py": "import mine\n" + F + "return mine.f(xs)",
                           "mine.py": F + "return f(xs)"}, "recursion"),
    "inherited": (TREE.format("g", "self.sort()"), "`.sort`"),
    "getattr": (F + "getattr(xs, 'sort')()", "`.sort`"),
    "methodcaller": ("from operator import *\n" + F + "methodcaller('sort')(xs)", "`.sort`"),
    "module": (F + "from heapq import nsmallest\n    return nsmallest(1, xs)", "`import heapq`"),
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
    "last_attempt": (PLAIN + F + "return sorted(xs)", "line 4"),
    "kept_attempt": (F + "return sorted(xs)\nold = f\n" + F + "return old(xs)", "line 2"),
    "either_attempt": (F + "return sorted(xs)\nif len(''):\n  def f(xs): return xs", "line 2"),
    "wrapped": (F + "return sorted(xs)\nf = staticmethod(f)", "`sorted`"),
    "called_main": ("def main(xs): return sorted(xs)\n" + F + "return main(xs)", "`sorted`"),
    "table_of_functions": ("T = {}\nT[1] = lambda xs: sorted(xs)\n" + F + "return T[1](xs)",
                           "`sorted`"),
    "changed_table": ("T = [2, 1]\nT.sort()\n" + F + "return T", "`.sort`"),
    "registered": ("T = []\ndef add(g): T.append(g)\n@add\ndef g(xs): return sorted(xs)\n"
                   + F + "return T[0](xs)", "`sorted`"),
    "set_up": ("def start():\n  global T\n  T = sorted([])\nstart()\n" + F + "return T",
               "`sorted`"),
    "decorator": ("def d(g): return lambda xs: sorted(xs)\n@d\n" + PLAIN, "`sorted`"),
    "special_method": ("class A:\n  def __call__(self, xs): return sorted(xs)\nf = A()",
                       "`sorted`"),
    "bound_method": ("class A:\n  def g(self, xs): return sorted(xs)\nf = A().g", "`sorted`"),
    "printed": ("class A:\n  def __str__(self): return sum([])\n" + F + "print(A())", "`sum`"),
    "in_a_helper": (RUN + "def g(ys): ys.sort()\n" + F + "g(xs)", "`.sort`"),
    "on_a_copy": (RUN + F + "ys = xs.copy()\n    ys.sort()\n    Run(ys).sort()", "`.sort`"),
    "passed_to_a_helper": (RUN + "def g(ys): ys.sort()\n" + F + "g(xs)\n    Run(xs)", "`.sort`"),
    "saved_method": (F + "order = xs.sort\n    order()", "`.sort`"),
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


def test_within_leaves_out_a_required_classs_method_with_a_lists_name(tmp_path):
    stack = "class Stack:\n  def pop(self): return [x for x in 'ab']\n"
    course = Course(tmp_path, SPEC.replace("[f(xs)]", "[f(xs), Stack()]"), stack + PLAIN)
    assert course.grade(stack + F + "return xs[0].pop()").failed == []


def test_without_requires_the_references_names_are_read(tmp_path):
    spec = "{title: T, submit: [task.py], checks: [{name: all, points: 1, forbid: [sorted]}]}"
    trial = "def main(): print(sorted([]))\n"
    results = Course(tmp_path, spec, PLAIN + "def g(xs): return xs\n" + trial).batch(
        {
            "tries": PLAIN + trial + "if __name__ == '__main__': main()",
            "sorts": PLAIN + "def g(xs): return sorted(xs)",
        }
    )
    assert [result.failed for result in results.values()] == [[], ["all"]]


def test_a_script_is_read_under_its_main_guard(tmp_path):
    spec = "{title: T, submit: [task.py], checks: [{name: all, points: 1, forbid: [max]}]}"
    script = "if __name__ == '__main__':\n    max = {}\n    print(max)"
    assert Course(tmp_path, spec, script.format(1)).grade(script.format("max(1, 2)")).score == 0
