"""Benchmarks of the English coreference resolvers on development sentences."""
