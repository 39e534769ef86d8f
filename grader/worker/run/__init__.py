"""Runs the student's functions, classes and programs, and reports what they did."""
