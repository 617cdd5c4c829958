"""What may be wrong with a model: the paradox, calibration, slices and the checks."""
