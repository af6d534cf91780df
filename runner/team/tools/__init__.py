"""The tools that a team file can give its agents."""
