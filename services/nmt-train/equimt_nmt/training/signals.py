"""Defer SIGTERM and SIGINT, so that training can save a checkpoint before it exits."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def capture_stop_signals() -> Iterator[threading.Event]:
    """Yield an event that SIGTERM or SIGINT sets, and restore the previous handlers on exit."""
    stop_event = threading.Event()
    signals = (signal.SIGTERM, signal.SIGINT)
    previous_handlers = [
        signal.signal(signal_number, lambda *_: stop_event.set()) for signal_number in signals
    ]
    try:
        yield stop_event
    finally:
        for signal_number, handler in zip(signals, previous_handlers, strict=True):
            signal.signal(signal_number, handler)
