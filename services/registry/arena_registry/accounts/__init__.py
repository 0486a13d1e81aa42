"""Accounts, the ways into them, and what staff do about people."""
