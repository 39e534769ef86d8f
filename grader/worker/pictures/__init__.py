"""Lets code draw without a screen, and catches what it draws with Matplotlib or a turtle."""
