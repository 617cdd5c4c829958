"""Named columns, and their cells read as labels, numbers or vectors."""
