"""The chat page and the API viewer."""
