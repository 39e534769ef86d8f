"""The check of how the time of a call grows with the size of its input."""
