"""Terminate a child's process group if this process dies without cleaning up, as after SIGKILL."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

GRACE_SECONDS = 10
"""The delay between SIGTERM, on which a training task saves a checkpoint, and SIGKILL."""

# `read` returns when the parent's end of the pipe closes. A thread in the child could not replace this process:
# it would not run while native code holds the GIL, and it would make forking unsafe.
_SCRIPT = """
read -r line
kill -s TERM -- "-$1" || exit
remaining=$2
while [ "$remaining" -gt 0 ]; do
    sleep 1
    kill -s 0 -- "-$1" || exit
    remaining=$((remaining - 1))
done
kill -s KILL -- "-$1"
"""


@contextmanager
def guard_process_group(leader: subprocess.Popen) -> Iterator[None]:
    """Kill the process group of `leader` when the block exits or this process dies."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "equimt-watchdog", str(leader.pid), str(GRACE_SECONDS)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives EPERM for a group of zombies
                os.killpg(leader.pid, signal.SIGKILL)
            watchdog.kill()
            leader.wait()
