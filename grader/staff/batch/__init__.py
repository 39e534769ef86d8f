"""Grades a class: from a platform's download to a grade sheet and a report for staff."""
