"""Build the agreement model's training data and train its adapter."""
