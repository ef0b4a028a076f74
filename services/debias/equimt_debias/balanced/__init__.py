"""The generated, gender-balanced adaptation set."""
