"""The lease protocol that synchronizes `equimt gc` with the writers of a store.

A writer first records the objects it needs (in a run or a claim), then checks for a lease. The collector first
creates its lease, then reads those records. So either the collector sees the record, or the writer waits for the
collector.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from equimt_core.errors import EquimtError, RetryableError
from equimt_core.store.backend import PARTIAL_PREFIX, Backend

logger = logging.getLogger(__name__)

# A lease is an empty file in an existing directory, so it can be created on a full disk.
LEASE_PREFIX = f"{PARTIAL_PREFIX}/sweep-"
LEASE_SECONDS = 30.0
"""A lease that is not renewed within this time has expired."""


def wait_for_gc(backend: Backend) -> None:
    """Block until `backend` has no garbage collection lease, and delete expired leases."""
    # Expiry is timed locally from the last observed renewal, because clocks differ between machines.
    first_seen: dict[tuple[str, datetime], float] = {}
    while leases := [
        item for item in backend.list_objects(PARTIAL_PREFIX).items() if item[0].startswith(LEASE_PREFIX)
    ]:
        if not first_seen:
            logger.warning("waiting for `equimt gc` to finish")
        for name, lease in leases:
            first_seen_time = first_seen.setdefault((name, lease.modified), time.monotonic())
            if time.monotonic() - first_seen_time > LEASE_SECONDS:
                backend.delete(name)
        time.sleep(LEASE_SECONDS / 100)


@contextmanager
def hold_gc_lease(backend: Backend) -> Iterator[Callable[[], None]]:
    """Hold and renew a lease in `backend`, and yield a function to call before each deletion.

    That function raises RetryableError if writers may already consider the lease expired.
    """
    name, stop_event = LEASE_PREFIX + uuid.uuid4().hex, threading.Event()
    renewed_at = time.time()  # unlike the monotonic clock, this advances during system suspend

    def check_lease() -> None:
        if time.time() - renewed_at > LEASE_SECONDS / 2:
            raise RetryableError(
                "the gc lease was not renewed in time, so writers may have resumed; run it again"
            )

    def renew_lease() -> None:
        nonlocal renewed_at
        with suppress(EquimtError, OSError):
            while not stop_event.wait(LEASE_SECONDS / 10):
                request_time = time.time()
                if not backend.compare_and_swap(name, b"", b""):
                    return
                check_lease()
                renewed_at = request_time

    try:
        backend.compare_and_swap(name, None, b"")
    except (EquimtError, OSError) as error:
        raise EquimtError(
            f"gc cannot create its lease: {error}. If no other process uses the store, add --idle"
        ) from None
    renewal_thread = threading.Thread(target=renew_lease, daemon=True)
    renewal_thread.start()
    try:
        yield check_lease
    finally:
        stop_event.set()
        renewal_thread.join()
        backend.delete(name)
