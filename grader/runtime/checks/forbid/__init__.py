"""The check of forbidden code."""
