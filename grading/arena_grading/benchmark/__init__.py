"""The paper's protocol for any agent: the plan, the games, and what they add up to."""
