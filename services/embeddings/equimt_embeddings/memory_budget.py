"""Divide the memory limit among its consumers, and spill arrays to disk when the limit is reached."""

import threading
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class MemoryBudget:
    """Assigns 40% of `memory_gb` to buffered arrays, 20% to a chunk and 10% to threads.

    The rest is reserved for Python and the allocator.
    """

    memory_gb: float
    threads: int

    @property
    def buffer_bytes(self) -> int:
        """The number of bytes that a `SpillBuffer` may keep in memory."""
        return int(self.memory_gb * 0.4e9)

    @property
    def chunk_tokens(self) -> int:
        """The number of tokens in a chunk. Each takes 4 bytes, plus 4 bytes in the inverted index."""
        return min(max(int(self.memory_gb * 0.2e9 / 8), 1), 2**30)

    def compute_thread_count(self, bytes_per_thread: int) -> int:
        """Return the number of threads that fit in the budget if each needs `bytes_per_thread`."""
        return max(1, min(self.threads, int(self.memory_gb * 0.1e9 / (bytes_per_thread + 1))))


@dataclass(frozen=True)
class SpilledArray:
    """A one-dimensional array in the file of a `SpillBuffer`. Slicing reads that range from disk."""

    spill_buffer: SpillBuffer
    offset: int
    dtype: np.dtype
    size: int

    def __getitem__(self, index_range: slice) -> NDArray:
        start, stop, _ = index_range.indices(self.size)
        array = np.empty(stop - start, self.dtype)
        with self.spill_buffer.lock:
            self.spill_buffer.file.seek(self.offset + start * self.dtype.itemsize)
            self.spill_buffer.file.readinto(array.view(np.uint8))  # type: ignore[attr-defined]
        return array


StoredArray = NDArray | SpilledArray


class SpillBuffer:
    """Keeps up to `budget_bytes` of arrays in memory, and writes the rest to `file`. It is thread-safe."""

    def __init__(self, file: IO[bytes], budget_bytes: int) -> None:
        self.file = file
        self.lock = threading.Lock()
        self.free_bytes = budget_bytes
        self.spilled_bytes = 0

    def store_array(self, array: NDArray) -> StoredArray:
        """Return `array` if it fits in the budget, and otherwise write it to disk and return a handle."""
        with self.lock:
            if array.nbytes <= self.free_bytes:
                self.free_bytes -= array.nbytes
                return array
            stored = SpilledArray(self, self.spilled_bytes, array.dtype, array.size)
            self.file.seek(self.spilled_bytes)
            self.file.write(array.view(np.uint8).data)
            self.spilled_bytes += array.nbytes
            return stored

    def release_array(self, stored: StoredArray) -> NDArray:
        """Return the whole array for `stored` and release its budget. Call this once for each array."""
        if isinstance(stored, SpilledArray):
            return stored[:]
        with self.lock:
            self.free_bytes += stored.nbytes
        return stored
