"""What to do: which model to choose, whether the gate passes, and whether to ship."""
