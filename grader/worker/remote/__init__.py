"""The job's side of a `pytest` check.

Usually the tests run in a host, and `acting.py` serves their requests. With `inside: true`,
`testing.py` runs pytest in the job itself. The host also imports `pytest_recorder.py` and its
helpers.
"""
