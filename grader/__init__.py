"""An autograder for Python coursework. Drivers import `show`; all else is behind the command."""

from grader.worker.shown_calls import show

__all__ = ["show"]
