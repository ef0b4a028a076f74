"""The callback through which long operations report progress."""

from collections.abc import Callable

Progress = Callable[[int, int, str], None]
"""A callback that receives the completed count, the total (0 if unknown) and a status message.

It is cheap enough to call frequently.
"""


def ignore_progress(done: int, total: int, message: str) -> None:
    """Discard the progress update `done`, `total` and `message`. This is the default `Progress`."""
