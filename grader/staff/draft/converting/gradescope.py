"""Converts a Gradescope autograder that is written with gradescope-utils.

`grader new --from` calls `convert`. Such an autograder has `run_autograder`, `run_tests.py` and
unittest files with decorators such as `@weight`. Each test file becomes one `pytest` check. Most
of the work is guessing which files are the model solution, since the format does not say.

`root` is the folder with the autograder's scripts, and `own` has the files under that folder.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from posixpath import basename, dirname, join, splitext

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.submission.usage import imported_names, top_name
from grader.staff.draft.converting.companions import SOLUTION_NAME, packages, used_by, within
from grader.staff.draft.drafts import Draft
from grader.staff.draft.solution import missing_libraries
from grader.staff.draft.spec_text import Check, Value

_SCRIPTS = ("run_autograder", "run_tests.py", "setup.sh", "requirements.txt")
_HANDED_IN = re.compile(r"/autograder/submission/([\w./-]+\.\w+)")
_LOOKED_FOR = re.compile(r"check_submitted_files\(\s*\[([^\]]*)\]")
_FOLDER = re.compile(rb"/autograder/(?:source|submission)(?=[/\"'])")
_STARTS_A_PROGRAM = re.compile(rb"\b(subprocess|os\.system|os\.popen)\b")
_TEST_SECONDS = "30"


def convert(name: str, files: Files) -> Draft | None:
    """The draft, or None if nothing imports gradescope-utils."""
    code = {path: data for path, data in files.items() if path.endswith(".py")}
    users = [path for path, data in code.items() if "gradescope_utils" in imported_names(data)]
    if not users:
        return None
    scripts = [path for path in files if basename(path) in _SCRIPTS[:2]]
    root = min(map(dirname, scripts), key=len, default="")
    own = within(root, files)
    runner = own.get("run_tests.py", b"").decode(errors="replace")
    tests = _test_files(own, runner)
    others = {p: data for p, data in files.items() if not _is_of_tests(p, root, tests)}
    named = _named_files(own, tests)
    solution = _solution(named, tests, others, root)
    solution = _where_tests_import_it(solution, tests, root)
    if not solution and not scripts:
        return None  # perhaps a solution under another name, with tests that have weights
    if not solution or not tests:
        fix = "Put the model solution in a folder named solution, beside tests/."
        raise Mistake(f"This autograder has no {'solution' if tests else 'tests'} in it.", fix)
    draft = _draft(name, own, tests, solution, files, runner)
    # If nothing sets the solution apart, a module beside it may be a solved part of the work.
    if not named and all(path == join(root, wanted) for wanted, path in solution.items()):
        provided = map(str, draft.settings["provided"])
        draft.settings["provided"] = [path for path in provided if not path.endswith(".py")]
    return draft


def _test_files(own: Files, runner: str) -> Files:
    """The files that unittest's discovery finds."""
    discovery = re.search(r"""discover\(\s*(?:start_dir\s*=\s*)?["'](?:\./)?([\w/]*)""", runner)
    folder = discovery[1].removeprefix("/autograder/source").strip("/") if discovery else ""
    return {
        path: data
        for path, data in sorted(own.items())
        if path.startswith(f"{folder}/" if folder else "") and path.endswith(".py")
        if basename(path).startswith("test") and b"def test" in data
    }


def _is_of_tests(path: str, root: str, tests: Files) -> bool:
    inner = path.removeprefix(f"{root}/") if root else path
    folders = {dirname(test) for test in tests} - {""}
    return inner in tests or inner in _SCRIPTS or dirname(inner) in folders


def _named_files(own: Files, tests: Files) -> set[str]:
    """The files that the autograder says are handed in."""
    text = b"\n".join([own.get("run_autograder", b""), *tests.values()]).decode(errors="replace")
    looked_for = re.findall(r"[\w./-]+\.\w+", " ".join(_LOOKED_FOR.findall(text)))
    return {*_HANDED_IN.findall(text), *looked_for}


def _solution(named: set[str], tests: Files, files: Files, root: str) -> dict[str, str]:
    """Maps each file that students hand in to the path of staff's version.

    A folder with a name like `solution` is tried first. `named` has the files that the
    autograder says are handed in. If it names none, the modules that the tests use are taken.
    """

    def paths(folder: str, names: Iterable[str]) -> dict[str, str]:
        return {name: join(folder, name) for name in names}

    def tested_in(folder: str) -> list[str]:
        code = {name: b"" for name in within(folder, files) if name.endswith(".py")}
        return list(used_by(list(tests.values()), code))

    homes = {dirname(path) for path in files if SOLUTION_NAME.search(basename(dirname(path)))}
    for home in sorted(homes, key=lambda folder: (len(folder), folder)):
        names = named.intersection(within(home, files)) | set(tested_in(home))
        if names:
            return paths(home, names)
    if not named:
        tested = tested_in(root)
        return paths(root, [name for name in tested if not SOLUTION_NAME.search(name)] or tested)
    versions = {name: _version_of(name, files, root) for name in named}
    return {name: path for name, path in versions.items() if path}


def _where_tests_import_it(solution: dict[str, str], tests: Files, root: str) -> dict[str, str]:
    """Keeps a file in its folder if the tests import it from there, as `solution.stack`.

    Otherwise the folder would go with the tests, which would then test staff's own copy.
    """
    imported = {name for data in tests.values() for name in imported_names(data)}
    placed = {}
    for wanted, path in solution.items():
        inner = path.removeprefix(f"{root}/")
        is_in_package = top_name(inner) in imported and top_name(wanted) not in imported
        placed[inner if is_in_package else wanted] = path
    return placed


def _version_of(name: str, files: Files, root: str) -> str:
    """The path of the one file that may be the staff's version of this one, or an empty text."""
    renamed = [
        path
        for path in files
        if splitext(path)[1] == splitext(name)[1] and SOLUTION_NAME.search(basename(path))
    ]
    for choices in (
        [path for path in renamed if splitext(basename(name))[0] in basename(path)],
        [path for path in files if path == join(root, name)],
        [path for path in files if basename(path) == basename(name)],
        renamed,
    ):
        if len(choices) == 1:
            return choices[0]
    return ""


def _sorted_files(
    own: Files, tests: Files, solution: dict[str, str], files: Files
) -> tuple[Files, Files, Files]:
    """Returns the reference's files, the files to provide to students, and the tests' files."""
    reference = {wanted: files[path] for wanted, path in solution.items()}
    handed_in = set(map(basename, reference))
    rest = {path: data for path, data in own.items() if path not in (*_SCRIPTS, *reference)}
    folders = tuple(f"{dirname(path)}/" for path in tests if dirname(path))
    of_tests = tests | {path: data for path, data in rest.items() if path.startswith(folders)}
    # Other versions of what is handed in, such as sample submissions, are needed by nothing.
    shared = {p: data for p, data in rest.items() if basename(p) not in handed_in}
    used = used_by(list(reference.values()), {p: shared[p] for p in shared.keys() - of_tests})
    provided = {path: data for path, data in used.items() if not SOLUTION_NAME.search(path)}
    for wanted, path in solution.items():
        if path.endswith(f"/{wanted}"):
            reference |= used_by([files[path]], within(path.removesuffix(f"/{wanted}"), files))
    imported = {name for data in tests.values() for name in imported_names(data)}
    shared |= {path: data for path, data in rest.items() if top_name(path) in imported}
    test_code = [data for path, data in of_tests.items() if path.endswith(".py")]
    needed = of_tests | used_by(test_code, shared)
    if any(map(_STARTS_A_PROGRAM.search, test_code)):  # building finds out which data it reads
        needed |= {path: data for path, data in shared.items() if not path.endswith(".py")}
    needed = {p: data for p, data in needed.items() if p not in provided}
    return used | reference | provided, provided, needed


def _draft(
    name: str, own: Files, tests: Files, solution: dict[str, str], files: Files, runner: str
) -> Draft:
    reference, provided, needed = _sorted_files(own, tests, solution, files)
    staff = {
        p: _FOLDER.sub(b".", data) if p.endswith(".py") else data for p, data in needed.items()
    }
    code = {p: data for p, data in (staff | reference).items() if p.endswith(".py")}
    libraries, notes = packages(code, own.get("requirements.txt", b""))
    submit = sorted({path.partition("/")[0] for path in solution})
    notes.append(f"The solution was taken from {', '.join(sorted(solution.values()))}.")
    notes += [
        f"In the copy of {path}, Gradescope's folders were replaced by the current one."
        for path in staff
        if staff[path] != needed[path]
    ]
    settings: dict[str, Value] = {
        "title": name,
        "submit": submit,
        "provided": sorted(provided),
        "packages": libraries,
    }
    default = re.search(r"""\bvisibility\s*=\s*["'](\w+)""", runner)
    checks = [_check(path, staff, default[1] if default else "visible") for path in tests]
    handout = f"# {name}\n\nHand in {', '.join(f'`{path}`' for path in submit)}.\n"
    staff["README.md"] = handout.encode()
    draft = Draft(settings, checks, staff, reference, missing_libraries(code), notes)
    if "post_processor" in runner:
        draft.left_out.append("The `post_processor` of run_tests.py was not converted.")
    return draft


def _check(path: str, staff: Files, visibility: str) -> Check:
    """The check for one test file. Without weights it has no points, as on Gradescope."""
    is_weighted = re.search(rb"\b(weight|partial_credit)\s*\(|__weight__", staff[path])
    keys: dict[str, Value] = {
        "visibility": visibility,
        "timeout": _TEST_SECONDS,
        "pytest": path,
        "in_kit": "false",  # Gradescope shows a visible test's result, and never its code
    }
    check = Check(
        basename(path).removesuffix(".py"), None if is_weighted else 0, keys, is_essential=True
    )
    if [basename(each) for each in staff].count(basename(path)) > 1:
        check.name = path.removesuffix(".py")
    return check
