"""A use counts however it is written, but only in code that the named function reaches."""

from harness import Course

SPEC = """
    title: T
    submit: [task.py]
    requires: [f(xs)]
    checks:
      - {name: works, points: 1, call: 'f([1, 2, 3])'}
      - {name: rule, points: 1, must_use: RULES, within: [f]}
"""
F = "def f(xs):\n    "
G = "def g(xs): return 1 + g(xs[1:]) if xs else 0\n"
NODE = "class N:\n  def __init__(self, rest): self.rest = rest\n"
CHAIN = F + "n = None\n    for _ in xs: n = N(n)\n    return "
SIZE = "  def size(self): return 1 + sum(kid.size() for kid in [self.rest] if kid)\n"
# fmt: off
RECURSIVE = {
    "direct": G.replace("g(", "f("),
    "helper": G + F + "return g(xs)",
    "inner": F + G + "    return g(xs)",
    "mutual": "def g(xs): return f(xs[1:])\n" + F + "return 1 + g(xs) if xs else 0",
    "alias": G + "f = g",
    "other_file": {"task.py": "import mine\n" + F + "return mine.g(xs)", "mine.py": G},
    "method": NODE + SIZE + CHAIN + "n.size()",
    "operator": NODE + "  def __len__(self): return 1 + len(self.rest or ())\n" + CHAIN + "len(n)",
    "callback": "def run(h, xs): return h(xs)\n" + F + "return 1 + run(f, xs[1:]) if xs else 0",
    "second_attempt": F + "pass\n" + G.replace("g(", "f("),
    "wrapped": "from functools import wraps\n" + G + "g = wraps(g)(g)\n" + F + "return g(xs)",
    "constructor": "class N:\n  def __init__(self, xs): self.n = N(xs[1:]).n + 1 if xs else 0\n"
                   + F + "return N(xs).n",
    "property": NODE + "  @property\n  def n(self): return 1 + (self.rest.n if self.rest else 0)\n"
                + CHAIN + "n.n",
    "formatting": NODE + "  def __str__(self): return f'.{self.rest or str()}'\n"
                  + CHAIN + "len(str(n))",
    "like_a_lists": NODE + "  def count(self): return 1 + (self.rest.count() if self.rest else 0)\n"
                    + CHAIN + "n.count()",
    "passed_to_itself": F + "def g(h, n): return 1 + h(h, n - 1) if n else 0\n    return g(g, 3)",
    "inner_lambda": F + "go = lambda ys: 1 + go(ys[1:]) if ys else 0\n    return go(xs)",
}
NOT_RECURSIVE = {
    "plain": F + "return len(xs)",
    "comment": F + "return len(xs)  # f(xs[1:])",
    "unused_helper": G + F + "return len(xs)",
    "run_on_import": G + "g([1, 2])\n" + F + "return len(xs)",
    "unused_inner": F + G + "    return len(xs)",
    "only_named": G + F + "g\n    return len(xs)",
    "after_return": F + "return len(xs)\n    f(xs)",
    "if_false": F + "if False: f(xs)\n    return len(xs)",
    "unused_method": NODE + SIZE + CHAIN + "len(xs)",
    "first_attempt": G.replace("g(", "f(") + "print(f([1]))\n" + F + "return len(xs)",
    "replaced_helper": G + "g = len\n" + F + "return g(xs)",
    "replaced_inner": F + G + "    def g(xs): return len(xs)\n    return g(xs)",
    "replaced_method": NODE + SIZE + "  def size(self): return 3\n" + CHAIN + "n.size()",
    "counts_calls": F + "f.calls = 1\n    return len(xs)",
    "value_class": NODE + "  def __eq__(self, other): return other and self.rest == other.rest\n"
                   "  def __repr__(self): return f'{self.rest or 0}'\n" + CHAIN + "len(xs)",
    "global_counter": "n = 0\n" + F + "global n\n    n += 1\n    return len(xs)",
    "cache": "seen = {}\n" + F + "seen[0] = 1\n    return len(xs)\nf([])",
    "shadowed": F + "f = len\n    return f(xs)",
}
USES_ALL = {
    "plain": "import math\n" + F + "return len([math.pow(a, b) for a, b in zip(xs, xs.copy())])",
    "renamed": "from math import pow as p\npairs = zip\ndef g(xs): return pairs(xs, xs.copy())\n"
               + F + "return len([p(a, b) for a, b in g(xs)])",
}
# fmt: on


def test_recursion(tmp_path):
    course = Course(tmp_path, SPEC.replace("RULES", "[recursion]"), RECURSIVE["direct"])
    results = course.batch(RECURSIVE | NOT_RECURSIVE | {"starter": F + "raise NotImplementedError"})
    expected = dict.fromkeys(RECURSIVE, 2) | dict.fromkeys(NOT_RECURSIVE, 1) | {"starter": 0}
    assert {name: result.score for name, result in results.items()} == expected
    assert "`f` has to use recursion" in results["plain"].output("rule")


def test_a_method_named_like_a_lists(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        requires: [Bag(xs), Bag.count(k)]
        checks: [{name: rule, points: 1, must_use: [recursion], within: [Bag]}]
    """
    bag = "class Bag:\n  def __init__(self, xs): self.xs = {}\n  def count(self, k): return {}\n"
    recursive = bag.format("xs", "(self.xs[0] == k) + Bag(self.xs[1:]).count(k) if self.xs else 0")
    answers = {
        "linked": bag.format("xs and Bag(xs[1:])", "self.xs.count(k) if self.xs else 0"),
        "argument": bag.format("xs", "self.xs.count(k)"),
        "guarded": bag.format("xs", "self.xs.count(k) if self.xs else 0"),
        "copied": bag.format("list(xs)", "self.xs[:].count(k)"),
        "tried_out": bag.format("xs", "self.xs.count(k)") + "def main(): Bag([1]).count(1)",
        "by_rows": bag.format("[xs]", "sum(row.count(k) for row in self.xs)"),
        "converted": bag.format("xs.lower()", "self.xs.count(k)"),
        "by_a_helper": bag.format("xs", "g(self, k)") + "def g(bag, k): return bag.count(k)",
        "sized": bag.format("xs", "len(self)") + "  def __len__(self): return len(self.xs or [])",
    }
    results = Course(tmp_path, spec, recursive).batch(answers)
    assert {name for name, result in results.items() if result.score} == {"linked", "by_a_helper"}


def test_checks_may_pass_in_the_students_own_objects(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        requires: [N(rest), N.count()]
        checks:
          - {name: works, points: 1, call: N(N(None)).count()}
          - {name: rule, points: 1, must_use: [recursion], within: [N.count]}
    """
    by_helper = "  def count(self): return g(self)\ndef g(n): return 1 + g(n.rest) if n else 0"
    by_method = "  def count(self): return 1 + (self.rest.count() if self.rest else 0)"
    assert Course(tmp_path, spec, NODE + by_helper).grade(NODE + by_method).score == 2


def test_names_and_constructs(tmp_path):
    spec = SPEC.replace("RULES", "[zip, .copy, math, comprehension]")
    idle = F + "import math\n    zip = len\n    return zip(xs)"
    results = Course(tmp_path, spec, USES_ALL["plain"]).batch(USES_ALL | {"idle": idle})
    assert [result.score for result in results.values()] == [2, 2, 1]
    lacks = "`zip` and `.copy` and `import math` and a comprehension"
    assert lacks in results["idle"].output("rule")


def test_a_script_and_a_class_without_within(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        requires: [Bag()]
        checks:
          - {name: runs, points: 0, program: task.py}
          - {name: rule, points: 1, must_use: [while, yield]}
    """
    bag = "class Bag:\n  def items(self): yield 1\n"
    loop = "def main():\n  while 1 > 2: pass\n"
    script = loop + "if __name__ == '__main__': main()\n"
    answers = {
        "inherited": bag.replace("Bag", "Base") + "class Bag(Base): pass\n" + script,
        "never_started": bag + loop.replace("main", "old"),
        "other_class": bag.replace("Bag", "Old") + "class Bag:\n  def g(self): return 1\n" + script,
    }
    results = Course(tmp_path, spec, bag + script).batch(answers)
    assert [result.score for result in results.values()] == [1, 0, 0]
