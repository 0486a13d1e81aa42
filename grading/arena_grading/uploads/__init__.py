"""Handling students' files without trusting them."""
