"""A process pool that selects a safe start method.

A single-threaded process forks its workers, which start immediately and inherit the loaded lexicons. Forking with
live threads can deadlock, so any other process spawns them. Neither method imports the caller's script again,
so it needs no `if __name__ == "__main__"`.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from typing import Any

from equimt_core.errors import RetryableError

_worker_function: Callable[[Any], Any]


@contextmanager
def open_process_pool(worker_count: int, function: Callable[[Any], Any] | None = None) -> Iterator[Executor]:
    """Yield a pool of `worker_count` workers that exit with this process. A killed worker raises RetryableError.

    `function` is for `map_worker_function`. It must be picklable, and is sent to each worker once.
    """
    if can_fork():
        context, payload = multiprocessing.get_context("fork"), function
    else:
        # As bytes, so that starting one worker does not wait for the imports of the previous one.
        context, payload = _SpawnContext(), pickle.dumps(function)  # type: ignore[assignment]
    try:
        with ProcessPoolExecutor(worker_count, context, _initialize_worker, (payload,)) as pool:
            yield pool
    except BrokenExecutor:
        raise RetryableError("a worker process was killed, possibly because it ran out of memory") from None


def map_worker_function(batch: list[Any]) -> list[Any]:
    """In a worker, apply the `function` of its pool to each item of `batch`."""
    return list(map(_worker_function, batch))


def can_fork() -> bool:
    """Return whether this process has one thread, counting native threads. Forking is safe only on Linux."""
    if sys.platform != "linux" or len(sys._current_frames()) > 1:
        return False
    if _count_threads() > 1:
        # OpenBLAS stops its threads at a fork and restarts them on demand, so they are harmless. To exclude
        # them from the count, fork and exec; `group` makes subprocess call fork, since vfork runs no handlers.
        with suppress(OSError):
            subprocess.run(["/bin/sh", "-c", ":"], group=os.getegid())
    return _count_threads() == 1


def _count_threads() -> int:
    return len(list(Path("/proc/self/task").glob("*")))


class _SpawnProcess(SpawnProcess):
    def start(self) -> None:
        # multiprocessing imports the main module again in the child, unless its spec is named "__main__".
        main_module = sys.modules["__main__"]
        original_spec = getattr(main_module, "__spec__", None)
        main_module.__spec__ = ModuleSpec("__main__", None)
        # The child inherits the mask, so Ctrl-C during its imports prints no traceback.
        original_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            super().start()
        finally:
            main_module.__spec__ = original_spec
            signal.pthread_sigmask(signal.SIG_SETMASK, original_mask)


class _SpawnContext(SpawnContext):
    Process = _SpawnProcess


def _initialize_worker(function: Any) -> None:
    global _worker_function
    gc.freeze()  # a collection would write to every inherited page, and so copy it
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _worker_function = pickle.loads(function) if isinstance(function, bytes) else function


def _exit_with_parent() -> None:
    """Exit when the parent process exits.

    A worker would otherwise outlive a killed parent, and hold its output open.
    """
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
