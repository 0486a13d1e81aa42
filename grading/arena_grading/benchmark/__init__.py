"""Runs the paper's protocol for any agent: the plan, the games and the summary."""
