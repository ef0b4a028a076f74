"""Debias word vectors, with one module for each method."""
