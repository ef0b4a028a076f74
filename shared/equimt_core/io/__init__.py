"""Local and remote files: archives, encodings, lines, caches and the data catalog."""
