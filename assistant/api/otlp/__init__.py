"""OpenTelemetry traces of an LLM app, each of which becomes one observed decision."""
