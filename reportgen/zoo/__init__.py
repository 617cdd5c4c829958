"""Batch over a model zoo. `build.build` is the way in; workers import only what they need."""
