"""The pages on which people ask, and report a wrong answer."""
