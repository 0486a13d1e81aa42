"""Staff's review of uploads."""
