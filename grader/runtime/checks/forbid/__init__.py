"""The checks of what code may and must use, and the reading of an answer that they share."""
