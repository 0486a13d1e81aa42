"""Staff's reading of uploads."""
