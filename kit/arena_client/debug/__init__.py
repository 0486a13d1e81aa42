"""Finding out why an agent fails, and where its time goes."""
