"""What a row is: its data set, model, run, fold and example."""
