"""Compares pictures as a reader sees them, and draws them for a report."""
