"""Agents described by a docker-agent team file."""
