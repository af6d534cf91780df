"""Checks of a running server, which is seen only over HTTP."""
