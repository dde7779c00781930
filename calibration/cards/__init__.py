"""Report cards: figures, files and a page, drawn from plain records."""
