"""The review queue, verdicts and erasure."""
