"""Passages, and finding those that suit a question."""
