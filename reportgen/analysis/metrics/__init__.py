"""Every metric's declaration, the shapes that formulas take, and averages over classes."""
