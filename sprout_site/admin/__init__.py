"""The admin. `site.py` lists every page, with the role that may open it."""
