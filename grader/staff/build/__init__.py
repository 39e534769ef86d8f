"""From a spec and a reference, or from a zip, to a suite that is fit to grade on this machine.

Commands get their suite here. Building is slow, so a suite is cached under a hash of the files
that it was built from. Several imports stand inside functions, so that a cached suite loads
without them.
"""

from __future__ import annotations

import contextlib
import json
import os

from grader.model.cache import recall, remember
from grader.model.errors import Fault, Mistake
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.sandbox.packages import require_packages
from grader.runtime.suite import FORMAT, Suite
from grader.staff.build.cache import cache_key
from grader.staff.spec.course import Assignment

SUITE_IN_ZIP = "suite.json"
_MAKE_ANEW = "Make the zip anew with `grader gradescope`, or give an assignment's name."


def load_suite(argument: str) -> Suite:
    """The suite of an assignment, given by its name or folder, or of a built autograder.zip."""
    if argument.lower().endswith(".zip") and not os.path.isdir(argument):
        return suite_built_elsewhere(_suite_in_zip(argument), argument)
    return built(Assignment.find(argument))


def built(assignment: Assignment, *, runs_here: bool = True) -> Suite:
    """The assignment's suite, from the cache if it is there.

    With `runs_here`, the spec's `packages` must be installed. Gradescope installs its own.
    """
    if cached := recall(_key_of(assignment)):
        return Suite.loads(cached)
    with contextlib.closing(open_sandbox(best_method())) as sandbox:
        sandbox.warm_up()  # the sandbox starts on another core during the imports below
        from grader.staff.build.builder import build
        from grader.staff.spec.reading import Spec

        if runs_here:
            require_packages(Spec(assignment, partial=True).settings.packages)
        suite = build(assignment, sandbox)
    # Building may have written cases.lock, which is part of the key, so read the files again.
    with_new_lock = Assignment.find(str(assignment.folder))
    # Checking the packages is slow. So a suite is cached only if they are all there, and the key
    # changes when one is removed.
    with contextlib.suppress(Mistake):
        require_packages(suite.settings.packages)
        remember(_key_of(with_new_lock), suite.dumps().encode())
    return suite


def suite_built_elsewhere(data: bytes, source: str = "The suite") -> Suite:
    """Loads a stored suite, and refuses it unless its reference passes on this machine.

    The suite's expected values may come from other versions of Python and of its packages.
    """
    # The cache remembers that this suite has passed here. The entry is empty for a suite of the
    # current format. For an older format, the entry is the suite as recorded again, and `inputs`
    # has the inputs to record with until that is done.
    key = cache_key("tried", {SUITE_IN_ZIP: data})
    data, inputs = (tried := recall(key)) or data, None
    try:
        if json.loads(data.partition(b"\n")[0])["format"] < FORMAT:
            from grader.staff.build import older_suites

            suite, inputs = older_suites.unrecorded(data)
        else:
            suite = Suite.loads(data)
        packages = list(suite.settings.packages)
    except Mistake:
        raise
    except Exception as error:  # the data names the classes to make, so they may raise anything
        raise Mistake(f"{source} is damaged: {error!r}", _MAKE_ANEW) from None
    require_packages(packages)
    if tried is None:
        suite = suite if inputs is None else older_suites.recorded(suite, inputs)
        _require_reference_passes(suite, source)
        remember(key, b"" if inputs is None else suite.dumps().encode())
    return suite


def _key_of(assignment: Assignment) -> str:
    return cache_key(assignment.name, *assignment.build_inputs())


def _require_reference_passes(suite: Suite, source: str) -> None:
    from grader.staff.attempts import reference_failure

    try:
        failure = reference_failure(suite, best_method())
    except Fault as fault:
        raise Fault(f"{source} can't grade its own reference here. {fault}") from None
    if failure:
        raise Mistake(
            f"{source} can't grade here, since its own reference fails {failure}",
            "Install the Python and the packages that it was built with, or build it here.",
        )


def _suite_in_zip(path: str) -> bytes:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            return archive.read(SUITE_IN_ZIP)
    except Exception as error:  # each method of compression has errors of its own
        raise Mistake(f"{path} can't be read as an autograder: {error}", _MAKE_ANEW) from None
