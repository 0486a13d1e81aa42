"""From results to scores, standings, ratings and grades."""
