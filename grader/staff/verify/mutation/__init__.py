"""Mutants: small changes to the reference, which the checks should catch."""
