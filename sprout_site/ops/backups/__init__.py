"""Backing an installation up while it runs, and restoring it."""
