"""Chooses the sandbox for a suite, and refuses one in which its reference doesn't pass.

A *method* is the name of a way to run student code, such as "wasm" for a Python compiled to
WebAssembly. That Python lacks some modules, so the reference is tried in it once before any
student is graded. An empty cache entry records that the reference passed.
"""

from __future__ import annotations

from grader.model.cache import recall, remember
from grader.model.errors import Fault, Mistake
from grader.runtime.sandbox import require_confinement
from grader.runtime.suite import Suite
from grader.staff.build.cache import cache_key


def grading_method(suite: Suite, *, trusted: bool) -> str:
    """The method to grade this suite with. Only `trusted` code may go unconfined."""
    method = require_confinement(trusted=trusted)
    if method == "wasm":  # the suite was built with another Python, which has more modules
        key = cache_key("passes in wasm", {"suite": suite.dumps().encode()})
        if recall(key) is None:
            _require_reference_passes_in_wasm(suite)
            remember(key, b"")
    return method


def _require_reference_passes_in_wasm(suite: Suite) -> None:
    from grader.runtime.sandbox.launchers.wasm import OTHER_WAYS
    from grader.staff.attempts import reference_failure

    cause = f"The wasm sandbox can't grade {suite.name}, since the reference doesn't pass in it."
    try:
        failure = reference_failure(suite, "wasm")
    except Fault as fault:
        raise Mistake(
            f"{cause} {str(fault).removesuffix(OTHER_WAYS).strip()}", OTHER_WAYS
        ) from None
    if failure:
        raise Mistake(f"{cause} It fails {failure}", OTHER_WAYS)
