"""How much one value or file may hold, and the errors of a value that can't cross the wall."""

MAX_ITEMS = 1_000_000
MAX_DEPTH = 150
MAX_BYTES = 8_000_000
MAX_FILE_MB = 32


class Unsendable(Exception):
    """The value can't be encoded. The message completes "The result ..."."""


class Malformed(Exception):
    """The tree can't be decoded: no honest encoder wrote it."""
