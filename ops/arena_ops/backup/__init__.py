"""Saving an arena to one file, and restoring it."""
