"""The pages that change a project: its data, policy, settings and people."""
