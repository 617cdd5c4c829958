"""One model's rows, and the views of them that metrics are defined on."""
