"""Influence, intervals and tests: what every metric's uncertainty is built from."""
