"""Deciding under a Policy, and fitting, certifying and watching it."""
