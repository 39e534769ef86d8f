"""Comparing a student's values, text and files with the reference's, and showing them."""
