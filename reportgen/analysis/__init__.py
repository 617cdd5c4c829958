"""Predictions in, an Evaluation out. No I/O, no tables, no drawing and no prose."""
