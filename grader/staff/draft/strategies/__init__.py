"""Chooses Hypothesis strategies that draw values like those in the staff's tests."""
