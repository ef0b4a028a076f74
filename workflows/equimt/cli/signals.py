"""Graceful shutdown of long-running commands."""

import os
import signal
from types import FrameType

lazy from equimt_core.pipeline.worker import handle_stop_signal


def install_signal_handlers() -> None:
    """Raise an exception on SIGTERM, SIGHUP and SIGINT, so that running tasks stop before the command exits."""
    for signal_number, handler in (
        (signal.SIGTERM, handle_stop_signal),
        (signal.SIGHUP, handle_stop_signal),
        (signal.SIGINT, _handle_interrupt),
    ):
        if signal.getsignal(signal_number) != signal.SIG_IGN:  # keep ignoring a signal that nohup disabled
            signal.signal(signal_number, handler)


def _handle_interrupt(signal_number: int, frame: FrameType | None) -> None:
    # Training saves a checkpoint before it exits, which can be slow. `print` is not reentrant, so use os.write.
    os.write(2, b"\nStopping; rerun the command to resume.\n")
    raise KeyboardInterrupt
