"""Agents that live in a terminal."""
