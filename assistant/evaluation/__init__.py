"""Grading drafts against references."""
