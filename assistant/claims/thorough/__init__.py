"""The `thorough` checker: a larger model reads every claim, against evidence found by meaning."""

from assistant.claims.thorough.entailment import examine

__all__ = ["examine"]
