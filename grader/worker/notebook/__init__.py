"""Turns notebooks into Python, and runs their cells."""
