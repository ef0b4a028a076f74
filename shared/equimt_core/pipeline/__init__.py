"""Stages, cache keys and the worker entry point."""
