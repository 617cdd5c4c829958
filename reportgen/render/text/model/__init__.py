"""What is said of one model."""
