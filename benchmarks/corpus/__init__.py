"""Benchmarks of corpus preparation at scale and of tokeniser round-trip accuracy."""
