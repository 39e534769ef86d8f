"""Serves pytest: either a test file's requests from outside the sandbox, or pytest itself."""
