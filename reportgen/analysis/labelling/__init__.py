"""Honest figures where only some rows have a true label."""
