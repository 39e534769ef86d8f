"""The check that runs staff's pytest and unittest files."""
