"""The check of a doctest transcript."""
