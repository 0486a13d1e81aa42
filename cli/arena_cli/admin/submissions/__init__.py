"""Listing, reading and comparing uploads."""
