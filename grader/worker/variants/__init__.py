"""What a rewritten copy of the reference calls. Only building and `verify` use these."""
