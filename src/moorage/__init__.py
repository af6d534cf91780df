"""Any AI agent behind Coder's AgentAPI and docker-agent's chat API."""

__version__ = "0.1.0"
