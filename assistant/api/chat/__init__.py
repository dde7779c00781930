"""OpenAI's chat API: a documents project as a model, and an external one as a guard."""
