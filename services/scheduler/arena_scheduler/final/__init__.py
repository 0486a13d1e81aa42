"""The final: its stages, who is in it, and the names that the public sees."""
