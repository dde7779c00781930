"""The hash chain over a project's audit records. See docs/ledger.md."""
