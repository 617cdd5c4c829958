"""What acting on the scores yields: thresholds, costs, workload and other base rates."""
