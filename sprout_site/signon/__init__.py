"""Logging in: by password, or through an OpenID Connect provider."""
