"""Sentences, terms, numbers, negation, refusals and whether answers agree, with no model."""
