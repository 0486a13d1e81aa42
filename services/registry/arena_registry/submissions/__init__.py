"""Uploads: receiving, screening and testing them, and which of them plays."""
