"""Playoffs, challenges and friendlies."""
