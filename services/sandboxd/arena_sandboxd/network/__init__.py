"""The network that the ladder's sandboxes may have."""
