"""Benchmarks of the time and memory of every command and its Python equivalent."""
