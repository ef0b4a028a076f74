"""The agreement model on held-out development data."""
