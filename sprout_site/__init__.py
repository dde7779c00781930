"""The Django site: settings, entry points, and the work that spans the apps."""
