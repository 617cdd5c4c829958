"""Presenters: each turns a part of the results into blocks, with its words and figures."""
