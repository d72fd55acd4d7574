"""The public classes for a single tree: the estimators, and `Model`."""
