"""Drafts an assignment from what staff already have."""
