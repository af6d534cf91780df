"""Records the fixtures: `python -m moorage.conformance.recording`. It needs curl and the openai SDK."""
