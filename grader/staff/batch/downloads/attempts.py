"""Picks the attempt to grade, for downloads that hold every attempt of a student.

The readers of such platforms' downloads call this. Each attempt is an `Entry`, whose `parts` name
its files in the download. If Ann handed in three times and the spec's limit allows two submissions,
her second attempt is graded. The other attempts' files are listed in the class's `left_out`.
"""

from __future__ import annotations

from grader.model.materials import SubmissionLimit
from grader.runtime.gradescope.attempts import within_limit
from grader.staff.batch.students.people import Cohort, Entry


def latest_attempts(
    platform: str, attempts_of_each: list[list[Entry]], limit: SubmissionLimit | None
) -> Cohort:
    """The class, with each student's latest attempt that has files and is within the limit.

    `attempts_of_each` has a list for each student. If a list has several attempts, they must have
    times.
    """
    cohort = Cohort(platform, [])
    if limit:
        cohort.limit_notice = "The limit on submissions counts the attempts in this download."
    for attempts in attempts_of_each:
        cohort.entries.append(_latest(attempts, limit, cohort.left_out))
    return cohort


def _latest(
    attempts: list[Entry], limit: SubmissionLimit | None, left_out: dict[str, str]
) -> Entry:
    """One student's attempt to grade. Adds the other attempts' files to `left_out`, with why."""
    if len(attempts) == 1:
        return attempts[0]
    by_time = {attempt.submitted: attempt for attempt in attempts if attempt.submitted}
    times = sorted(by_time)
    with_files = [time for time in times if by_time[time].parts] or times
    graded = within_limit(with_files, limit)[-1] if limit else with_files[-1]
    for time in times:
        if time != graded:
            why = "An earlier attempt" if time < graded else "Over the limit on submissions"
            left_out.update(dict.fromkeys(by_time[time].parts, why))
    entry = by_time[graded]
    number = times.index(graded) + 1
    note = f"Attempt {number} of {len(times)} was graded ({graded:%Y-%m-%d %H:%M})."
    if graded != with_files[-1]:
        note += " The last was over the limit on submissions."
    elif graded != times[-1]:
        note += " The last has no files."
    entry.students[0].notes += (note,)
    return entry
