"""The settings that staff change while the arena runs."""
