"""The checks of a student's own tests or property."""
