"""A leaderboard's sentences."""
