"""What the estimators of `cartrs.tree` and `cartrs.ensemble` share."""
