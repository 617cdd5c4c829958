"""What goes into a model's README or a changelog."""
