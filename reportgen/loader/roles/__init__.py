"""Which column is which: the truth, predicted labels and scores."""
