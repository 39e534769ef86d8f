"""Compares the signatures of a submission's functions with those that the spec `requires`."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from dataclasses import replace

from grader.model.materials import required_name
from grader.model.results import Failed, Failure
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

_UNMET = {"unmet": [(str, str)]}


def unmet(session: Session, names: Collection[str], requires: list[str]) -> list[str]:
    """A sentence for each required call that the code doesn't accept."""
    seconds = session.limits.import_seconds
    with session.lease("imports.unmet", {"requires": requires}, seconds, names=names) as job:
        return [
            f"The handout asks for `{call[:1000]}`, but yours takes `{takes[:1000]}`."
            if takes
            else f"The handout asks for `{call[:1000]}`, which your class doesn't have."
            for call, takes in read_reply(job.line(), _UNMET)["unmet"][:5]
        ]


def diagnosed(session: Session, failure: Failure, names: Collection[str]) -> Failure:
    """Adds the wrong signatures to a TypeError that arose outside the student's own lines."""
    if failure.exception != "TypeError" or failure.frames:
        return failure
    owners = session.materials.required_names.intersection(names)
    requires = [
        call for call in session.materials.settings.requires if required_name(call) in owners
    ]
    with contextlib.suppress(Failed):
        return replace(failure, detail="\n".join(unmet(session, sorted(owners), requires)))
    return failure
