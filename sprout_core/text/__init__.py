"""Sentences, terms, numbers and questions, with no model."""
