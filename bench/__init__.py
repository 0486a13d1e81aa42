"""Benchmarks. Each measures a ratio to a peer in the same run."""
