"""Packaging an agent and submitting it."""
