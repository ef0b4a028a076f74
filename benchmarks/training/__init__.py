"""Benchmarks of training and decoding speed, against OpenNMT-py and Eole."""
