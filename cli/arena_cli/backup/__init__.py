"""`arena backup` and `arena restore`."""
