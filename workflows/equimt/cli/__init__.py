"""The command-line interface. Commands import slow modules lazily, to reduce startup time."""

from equimt.cli.application import app, main

__all__ = ["app", "main"]
