"""Law: an empty body never passes, whatever the reference does and however seldom it does that."""

import itertools

import pytest
from laws.drawing import DRAWS, chance_and_size, course_of

# What the reference does, and the kinds of check that can ask for that.
EFFECTS = {
    "returns": ("return n + 1", "call object"),
    "returns_false": ("return False", "call object"),
    "returns_zero": ("return 0.0", "call object"),
    "returns_empty": ("return []", "call object"),
    "returns_an_iterator": ("return iter(range(n))", "call object"),
    "prints": ("print(n)", "call object program"),
    "changes": ("items.append(n)", "call object"),
    "writes": ("pathlib.Path('out.txt').write_text(str(n))", "call object program"),
    "raises": ("raise ValueError(n)", "object"),
    "exits": ("sys.exit(3)", "program"),
}
EMPTY_BODIES = {
    "passes": "pass",
    "not_implemented": "raise NotImplementedError",
    "ellipsis": "...",
    "docstring": "'Does the work.'",
    "returns": "return",
}
GIVEN = {"n": "integers(0, 3)", "items": "lists(integers(0, 1), max_size=1)"}


def keys_of(kind, name):
    if kind == "call":
        return {"given": GIVEN, "call": f"{name}(n, items)"}
    if kind == "object":
        return {"given": GIVEN, "object": "Task()", "steps": [f"it.{name}(n, items)"], "cases": 20}
    return {"given": {"n": GIVEN["n"]}, "program": "task.py", "args": f"[{name!r}, n]"}


def module_of(bodies):
    """Has each body as a function and as a method. As a program it calls the named function."""
    functions = "".join(f"def {name}(n, items):\n    {body}\n" for name, body in bodies.items())
    methods = "".join(
        f"    def {name}(self, n, items):\n        {body}\n" for name, body in bodies.items()
    )
    main = "if __name__ == '__main__':\n    globals()[sys.argv[1]](int(sys.argv[2]), [])\n"
    return f"import pathlib, sys\n{functions}class Task:\n{methods}{main}"


@pytest.mark.parametrize("seed", DRAWS)
@pytest.mark.slow
def test_an_empty_body_passes_no_check(tmp_path, seed):
    chance, size = chance_and_size(seed)
    checks, bodies = {}, {}
    for (effect, (statement, kinds)), number in itertools.product(EFFECTS.items(), range(size)):
        name, limit = f"{effect}_{number}", chance.randint(1, 3)
        guard = chance.choice(["", f"if n == {limit}: ", f"if n >= {limit}: "])
        bodies[name] = guard + statement
        kind = chance.choice(kinds.split())
        checks[f"{kind} {name}"] = keys_of(kind, name)
    reference = module_of(bodies)
    tried = list(EMPTY_BODIES)[: 2 * size]
    empty = {name: module_of(dict.fromkeys(bodies, EMPTY_BODIES[name])) for name in tried}

    graded = course_of(tmp_path, checks, reference).batch(empty | {"right": reference})

    assert graded.pop("right").score == len(checks)
    for name, results in graded.items():
        assert (set(checks) - set(results.failed), results.score) == (set(), 0), (name, reference)
