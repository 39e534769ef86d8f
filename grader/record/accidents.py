"""Refuses a reference whose answers depend on chance, the clock or the order of a set."""

from __future__ import annotations

import re
from collections.abc import Callable

from grader.model.errors import Mistake
from grader.record.variants import variant
from grader.runtime.session.session import Session

_REFUSALS = {
    "chance": (
        "The reference's answer depends on chance, and right code may draw in another order.",
        "Say in `holds` what every answer must satisfy, or give the code a seed.",
    ),
    "clock": (
        "The reference's answer depends on today's date or the time, which will be another when "
        "a student is graded.",
        "Give the code the date as an input, or say in `holds` what every answer must satisfy.",
    ),
    "order": (
        "The reference's answer depends on the order of a set or of a folder's files, or on a "
        "hash, and right code may have another.",
        "If the handout asks for an order, sort in the reference. If not, sort in `call`, or say "
        "in `holds` what every answer must satisfy.",
    ),
}
_FEW_RUNS = 10
_TURNS_FOR_FEW_RUNS = 6


def refuse_accidents(reference: Session, runs: int, differs: Callable[[Session], bool]) -> None:
    """Refuses a check that the reference would fail by chance, on another day or in another order.

    `differs` says whether a variant gives answers that the check rejects. One that hangs or raises
    shows nothing, since the rewriting may be the cause. `runs` is how many the check makes.
    """
    accidents = ["clock", "order"]
    # Where only a driver or a provided file draws, it draws the same numbers for every student.
    if re.search(
        rb"random|secrets|uuid|sample|shuffle", b" ".join(reference.submission.files.values())
    ):
        accidents.insert(0, "chance")
    for turn in range(_TURNS_FOR_FEW_RUNS if runs < _FEW_RUNS and "chance" in accidents else 1):
        if not differs(variant(reference, accidents, turn)):
            continue
        if differs(reference):  # even an unchanged run differs, as where addresses order a set
            raise Mistake(*_REFUSALS["chance" if "chance" in accidents else "order"])
        # As `type(result) is date` does, a check may notice the stand-ins themselves.
        noticed = [
            one
            for one in accidents
            if one != "chance" and differs(variant(reference, [f"same {one}"], turn))
        ]
        if noticed:
            accidents = [one for one in accidents if one not in noticed]
            if not differs(variant(reference, accidents, turn)):
                continue
        causes = (one for one in accidents if differs(variant(reference, [one], turn)))
        raise Mistake(*_REFUSALS[next(causes, accidents[0])])
