"""A leaderboard's pages and its table."""
