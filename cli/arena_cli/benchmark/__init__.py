"""`arena benchmark`: the paper's protocol, for any agent."""
