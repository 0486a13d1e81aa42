"""Compares the final's entries with each other and with the reference agents."""
