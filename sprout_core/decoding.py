from sprout_core.strings import clean, decode

__all__ = ["clean", "decode"]
