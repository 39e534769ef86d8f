"""Grades a class: from a platform's download to a grade sheet and a report for staff.

`run.py` makes a batch from the options in `options.py`, and drives it.
The folders follow its order. `downloads/` finds the submissions,
`students/` matches them to the roster, `grading/` runs the checks, and `grades/` applies penalties
and marks. `feedback/` writes each student's page, and `report/` the staff's. `store.py` manages the
output folder.
"""
