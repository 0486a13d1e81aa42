"""Standings and intervals, as the arena and the kit both work them out."""
