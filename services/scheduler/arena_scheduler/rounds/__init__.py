"""A round's life: starting, following, stopping and re-running it, and who may see it."""
