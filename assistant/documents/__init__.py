"""Files, and the text that is stored of them."""
