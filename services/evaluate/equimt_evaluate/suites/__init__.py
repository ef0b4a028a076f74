"""Test suites for gender bias."""
