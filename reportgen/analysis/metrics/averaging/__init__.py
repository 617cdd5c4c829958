"""Macro and weighted averages over the classes."""
