"""Thread pools, process pools and the lifetime of child processes."""
