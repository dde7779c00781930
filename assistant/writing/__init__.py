"""Having an LLM write the answer from retrieved passages."""
