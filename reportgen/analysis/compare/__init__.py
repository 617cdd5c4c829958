"""Models against each other, and a release against its baseline and its history."""
