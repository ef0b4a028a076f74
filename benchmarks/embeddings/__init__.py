"""Benchmarks of training, debiasing and reading word vectors."""
