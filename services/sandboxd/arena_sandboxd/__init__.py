"""Runs agents in sandboxes and hands out the cores. sandbox.py has the map."""
