"""Exporting the record, and erasing personal text from it."""
