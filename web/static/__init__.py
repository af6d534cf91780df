"""The files that a browser loads."""
