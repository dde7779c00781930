"""The public import path of the errors."""

from sprout_core.errors import InputError

__all__ = ["InputError"]
