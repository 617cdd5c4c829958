"""What is said of a choice, a release, a gate or a review."""
