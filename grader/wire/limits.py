"""Limits that the grader and the worker share, and the errors of a value that can't be sent."""

MAX_ITEMS = 1_000_000
MAX_DEPTH = 150
MAX_BYTES = 8_000_000
MAX_FILE_MB = 32
# Code that sleeps or waits is stopped after about this many times its budget in real time.
IDLE_FACTOR = 2


class Unsendable(Exception):
    """The value can't be encoded. The message completes "The result ..."."""


class Malformed(Exception):
    """The tree can't be decoded: no honest encoder wrote it."""
