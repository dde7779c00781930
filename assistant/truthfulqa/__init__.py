"""What TruthfulQA needs from the assistant: language models, and a project's answers."""
