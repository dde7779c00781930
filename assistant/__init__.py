"""Language: documents, models, retrieval and reading; `ask` and `gate`."""
