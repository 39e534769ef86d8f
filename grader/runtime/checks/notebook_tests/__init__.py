"""Tests that run on a notebook's own names, as those of otter-grader and nbgrader do."""
