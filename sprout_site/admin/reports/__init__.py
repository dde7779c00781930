"""The pages that say how a project is doing."""
