"""What staff check the final for: entries that share code, and games that may have been thrown."""
