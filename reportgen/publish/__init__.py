"""Results on their way out: files, CI and MLflow."""
