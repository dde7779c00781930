"""Telling auditors what needs their attention."""
