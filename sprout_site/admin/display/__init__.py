"""Drafts, quotes, claims and charts, made ready for a template."""
