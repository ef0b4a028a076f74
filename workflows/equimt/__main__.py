"""Entry point for `python -m equimt`."""

from equimt.cli import main

main()
