"""Grading a class's submissions, here or on a cluster."""
