"""An estimator's parameters and data, checked and handed to the engine."""
