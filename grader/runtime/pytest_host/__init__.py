"""Runs pytest and unittest files: on the trusted side against stand-ins, or in the sandbox."""
