"""Runs the staff's tests on their solution, to see what they call and what they accept."""
