"""Kept for a released migration, which imports from here."""
