"""What an analysis gives, as plain data, and its JSON."""
