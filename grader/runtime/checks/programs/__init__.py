"""The parts of the `program` check: running one, recording the reference, and judging."""
