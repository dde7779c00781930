"""The review queue, verdicts, and which of them are a fair sample."""
