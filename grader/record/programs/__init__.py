"""Builds `program` checks: makes their runs, and records what the reference does on each."""
