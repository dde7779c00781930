"""Sprout's database engine for SQLite."""
