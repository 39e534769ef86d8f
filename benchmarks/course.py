"""The CPU time that grading each assignment's reference takes, with a built suite. Linux only."""

from __future__ import annotations

import argparse
from pathlib import Path

from common import GRADER, cost_of, median_cost, print_table, scratch_course, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", help="default: all")
    parser.add_argument("--course", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    arguments = parser.parse_args()
    rows = []
    with scratch_course(arguments.course) as course:
        every = sorted(path.parent.name for path in course.glob("assignments/*/assignment.yaml"))
        for name in arguments.assignments or every:
            command = [*GRADER, "grade", name, f"reference/{name}"]
            building = cost_of(timed, command, course)
            built = median_cost([cost_of(timed, command, course) for _ in range(arguments.repeats)])
            rows.append((name, f"{built.cpu:.2f}", f"{built.clock:.2f}", f"{building.cpu:.2f}"))
    print_table(("Assignment", "CPU seconds", "By the clock", "CPU seconds when it builds"), *rows)


if __name__ == "__main__":
    main()
