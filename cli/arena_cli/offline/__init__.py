"""The commands that need no running arena."""
