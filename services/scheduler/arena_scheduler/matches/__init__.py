"""Playoffs, challenges and friendlies: rounds whose games are played a turn at a time."""
