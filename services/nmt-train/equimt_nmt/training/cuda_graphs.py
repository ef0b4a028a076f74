"""Capture a forward and backward pass as a sequence of CUDA graphs, one sequence for each batch shape."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from equimt_nmt.transformer.attention import to_device

Shape = tuple[int, ...]


class GraphCache:
    """Replays `run_pass`, a generator function of an input buffer and its shape that yields `segment_count` times.

    Each segment is a separate graph, so the caller can start an all-reduce between two of them. The collectives
    are not captured: NCCL's watchdog still times them, and ranks need not agree on shapes.
    """

    def __init__(
        self, run_pass: Callable[[Tensor, Shape], Iterator[None]], segment_count: int, device: torch.device
    ) -> None:
        self._run_pass, self._segment_count, self._device = run_pass, segment_count, device
        self._captures: dict[Shape, tuple[Tensor, list[torch.cuda.CUDAGraph]]] = {}
        # No activation outlives its pass, so all shapes share one memory pool.
        self._pool = torch.cuda.graph_pool_handle()

    def run(self, inputs: np.ndarray, shape: Shape) -> Iterator[None]:
        """Run the pass on `inputs`, yielding after each segment.

        The first call for a `shape` captures its graphs, and later calls replay them.
        """
        if shape in self._captures:
            buffer, graphs = self._captures[shape]
            buffer.copy_(torch.from_numpy(inputs).pin_memory(), non_blocking=True)
            for graph in graphs:
                graph.replay()
                yield
            return
        # A shape's first pass runs eagerly, which compiles and loads its kernels. Capturing executes nothing.
        buffer = to_device(inputs, self._device)
        yield from self._run_pass(buffer, shape)
        segments, graphs = (
            self._run_pass(buffer, shape),
            [torch.cuda.CUDAGraph() for _ in range(self._segment_count)],
        )
        for graph in graphs:
            # NCCL's watchdog thread queries events meanwhile, which the default mode forbids.
            with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
                next(segments)
        self._captures[shape] = buffer, graphs
