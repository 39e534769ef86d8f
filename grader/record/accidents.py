"""Refuses a check whose expected answers depend on an accident, since right code could fail it.

An *accident* is chance, the clock, or the order of a set. For example, `list(set(words))` has no
one right order. To find such a dependence, the check is run on a variant: a copy of the reference
that gets other random numbers, another date, or sets in another order. The recorders of checks call
`refuse_accidents` once they know the expected answers.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from grader.model.errors import Mistake
from grader.record.variants import variant
from grader.runtime.session.session import Session

# For each accident, the cause and the fix that staff are shown.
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
# With few runs, other random numbers may give the same answers by luck, so several variants are
# tried. Each *turn* changes the accidents in a different way.
_FEW_RUNS = 10
_TURNS_FOR_FEW_RUNS = 6


def refuse_accidents(
    reference: Session, runs: int, differs: Callable[[Session], bool], key: str, fix: str = ""
) -> None:
    """Raises a Mistake if the reference would fail by chance, on another day or in another order.

    `differs` says whether a variant gives answers that the check rejects. A variant that hangs or
    raises proves nothing, since rewriting its source may be the cause. `runs` is the number of
    trials or program runs in the check. The Mistake is placed at `key`, and a `fix` replaces the
    usual advice.
    """
    accidents = ["clock", "order"]
    # Test chance only if the reference's own source seems to use random numbers. A driver or a
    # provided file draws the same numbers for every student.
    if re.search(
        rb"random|secrets|uuid|sample|shuffle", b" ".join(reference.submission.files.values())
    ):
        accidents.insert(0, "chance")
    for turn in range(_TURNS_FOR_FEW_RUNS if runs < _FEW_RUNS and "chance" in accidents else 1):
        if not differs(variant(reference, accidents, turn)):
            continue
        # Even an unchanged run may differ, as where addresses order a set.
        blamed = "chance" if "chance" in accidents else "order"
        if not differs(reference):
            # A variant swaps in its own classes for dates and sets, which code like `type(result)
            # is date` can notice. The variants "same clock" and "same order" swap the classes but
            # keep the date and the order. If such a variant fails too, that accident is innocent.
            noticed = [
                one
                for one in accidents
                if one != "chance" and differs(variant(reference, [f"same {one}"], turn))
            ]
            accidents = [one for one in accidents if one not in noticed]
            if noticed and not differs(variant(reference, accidents, turn)):
                continue
            # Change each accident alone, to name the right cause in the message.
            causes = (one for one in accidents if differs(variant(reference, [one], turn)))
            blamed = next(causes, accidents[0])
        cause, usual_fix = _REFUSALS[blamed]
        raise Mistake(cause, fix or usual_fix, key=(key,))
