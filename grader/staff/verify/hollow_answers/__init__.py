"""Hollow answers: code that does none of the work, which no check should pass."""
