"""Each output format."""
