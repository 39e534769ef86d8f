"""Finds submissions that may have been copied, for `grader similar`. It runs no student's code.

`answers.py` reads each submission's code, `fingerprints.py` reduces the code to what a disguise
leaves unchanged, `ranking.py` finds the pairs that share the rarest fingerprints, and `outputs.py`
writes the sheet and the page.
"""
