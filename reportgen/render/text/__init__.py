"""Sentences and numbers as text, in each language."""
