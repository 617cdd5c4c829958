"""What columns' names and values show. Nothing is decided here."""
