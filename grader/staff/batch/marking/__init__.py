"""`grader mark`: the pages on which staff mark a batch by hand.

A batch leaves a `snapshot.py` of the class. `questions.py` divides the snapshot into answers,
`feedback/display.py` renders an answer, and `server.py` serves the page. `actions.py` turns a key
press into rows, which `log.py` saves. The next batch reads those rows through
`grades/decisions.py`.
"""
