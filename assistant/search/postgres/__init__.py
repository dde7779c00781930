"""Search inside PostgreSQL, with pgvector and full-text search."""
