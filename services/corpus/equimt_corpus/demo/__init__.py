"""A synthetic English-Spanish corpus with a known gender skew."""
