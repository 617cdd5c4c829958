"""A model period by period, and whether it gets worse."""
