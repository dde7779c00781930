"""The import path that the manual gives for `assistant.cards`."""

from assistant.cards import CardOptions, CardResult, assess_file, make_card

__all__ = ["CardOptions", "CardResult", "assess_file", "make_card"]
