"""The sections of one model's results. Each presenter takes the page and the model."""
