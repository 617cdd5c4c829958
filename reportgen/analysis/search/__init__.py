"""The search for subgroups in which a model fails, or in which a release broke rows."""
