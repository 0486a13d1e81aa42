"""Builders of uploads, results and finals."""
