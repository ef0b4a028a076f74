"""Garbage collection of a store: scan it, select the runs to retain, and delete unreferenced files."""
