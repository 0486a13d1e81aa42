"""Accounts and the roster."""
