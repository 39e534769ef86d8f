"""The check of style."""
