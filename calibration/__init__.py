"""Numbers and the audit record: deciding, reviewing, re-fitting and reporting."""
