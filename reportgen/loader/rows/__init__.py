"""Which row is which, and what its other columns say: joins, weights, groups, slices and times."""
