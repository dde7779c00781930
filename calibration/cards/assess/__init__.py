"""A card's numbers."""
