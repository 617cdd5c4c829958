"""Models against each other, a release against its baseline, and the gate."""
