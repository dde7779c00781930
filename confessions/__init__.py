"""Honesty: what an answer did, missed and left uncertain."""
