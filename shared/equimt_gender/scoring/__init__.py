"""Align a translation with its source, and read the gender that its words mark."""
