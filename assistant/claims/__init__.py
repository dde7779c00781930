"""Check an answer against its sources, claim by claim. See docs/claims.md."""
