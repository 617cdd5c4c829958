"""Labels and scores to arrays."""
