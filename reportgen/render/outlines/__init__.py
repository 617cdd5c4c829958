"""Each document as a list of sections, within the template blocks that are released."""
