"""A league round between folders, with no server: its teams and its results."""
