"""What the arena keeps as an LTI tool: its key, its course, and the grades that it has sent."""
