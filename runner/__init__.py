"""Conversations and the agents behind them. Nothing here knows HTTP."""
