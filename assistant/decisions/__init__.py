"""Asking, gating and importing, and the record that each leaves."""
