"""What finished play gives: standings, the leaderboard, replays and the gauntlet's scores."""
