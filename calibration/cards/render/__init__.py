"""A card's figures, tables and page."""
