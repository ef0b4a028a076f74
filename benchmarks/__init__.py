"""Performance and quality benchmarks. Run one with `python -m benchmarks.NAME` or `make bench-NAME`."""
