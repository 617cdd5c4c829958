"""Which row is which: joins, weights, groups and slices."""
