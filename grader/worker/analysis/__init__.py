"""Reads the student's code, for the checks that ask how it is written."""
