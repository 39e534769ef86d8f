"""Prepares a `pytest` check: runs the test files on the reference, and shares out the points."""
