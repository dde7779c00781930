"""A project's reliability, measured and stored."""
