"""Keeps a job that hangs, or keeps failing, from holding up the rest."""
