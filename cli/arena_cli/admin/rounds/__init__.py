"""League rounds, scored runs and the gauntlet, and the tiers that they play."""
