"""Ordered, streaming maps in a thread pool or a process pool."""

__lazy_modules__ = ["concurrent.futures", "equimt_core.concurrency.process_pool", "multiprocessing"]

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from multiprocessing import parent_process

from equimt_core.concurrency.process_pool import can_fork, map_worker_function, open_process_pool

MAX_THREADS = 8
"""Beyond this count, the single thread that reads or writes is the bottleneck."""


MIN_BATCHES_TO_FORK = 4
MIN_BATCHES_TO_SPAWN = 24
"""Higher than for a fork, because a spawned worker must import the package and load the lexicons."""


def map_in_threads[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    worker_count: int | None = None,
) -> Iterator[R]:
    """Yield `function(item)` for each of `items` in order, computed by `worker_count` threads."""
    return _map_in_pool(function, items, worker_count, ThreadPoolExecutor)


def _map_in_pool[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    worker_count: int | None,
    open_pool: Callable[[int], AbstractContextManager[Executor]],
) -> Iterator[R]:
    """Equivalent to `Executor.map(buffersize=...)`, which Python 3.12 lacks."""
    worker_count = worker_count or min(count_available_cores(), MAX_THREADS)
    with open_pool(worker_count) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * worker_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def map_in_processes[T, R](
    function: Callable[[T], R], items: Iterable[T], batch_size: int, worker_count: int | None = None
) -> Iterator[R]:
    """Yield `function(item)` for each of `items` in order, using up to `worker_count` processes.

    `batch_size` items should take about 50 ms. `function`, the items and the results must be picklable.
    """
    items = iter(items)
    yield from map(function, islice(items, batch_size))  # in this process, so that forks inherit loaded data
    batches = iter(lambda: list(islice(items, batch_size)), [])
    first_batches = list(islice(batches, MIN_BATCHES_TO_FORK))
    if (
        len(first_batches) < MIN_BATCHES_TO_FORK
        or (worker_count or count_available_cores()) == 1
        or _is_in_pool()
    ):
        yield from map(function, chain(*first_batches, items))
        return
    if not can_fork():
        first_batches += islice(batches, MIN_BATCHES_TO_SPAWN - len(first_batches))
        if len(first_batches) < MIN_BATCHES_TO_SPAWN:
            yield from map(function, chain(*first_batches))
            return
    open_pool = partial(open_process_pool, function=function)
    for results in _map_in_pool(map_worker_function, chain(first_batches, batches), worker_count, open_pool):
        yield from results


def _is_in_pool() -> bool:
    """Return whether the caller is a worker thread or process, whose pool uses the cores already."""
    return threading.current_thread() is not threading.main_thread() or parent_process() is not None


def count_available_cores() -> int:
    """Return the number of CPU cores that this process may use."""
    # Python 3.12 lacks os.process_cpu_count().
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
