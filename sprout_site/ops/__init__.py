"""Running an installation: serving, health, metrics, logs and moving a database."""
