"""Renderings of a result. Whatever a student wrote stays text in each."""
