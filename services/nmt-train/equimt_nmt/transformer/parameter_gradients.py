"""Accumulates parameter gradients in float32, on a second CUDA stream."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def accumulate_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """Add `left` [M, K] @ `right` [K, N] to the float32 `total` [M, N], without rounding the product to their type."""
    if left.dtype == total.dtype:
        total.addmm_(left, right)
    else:
        torch.addmm(total, left, right, out_dtype=total.dtype, out=total)


class GradientStream:
    """No later kernel of a backward pass reads a parameter's gradient, so its kernels can run concurrently."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._inputs: list[Tensor] = []

    @contextmanager
    def fork(self, *inputs: Tensor) -> Iterator[None]:
        """Run the body on this stream. `inputs` stay allocated until `join`."""
        if self._stream:
            self._stream.wait_stream(torch.cuda.current_stream())
            self._inputs += inputs
        with torch.cuda.stream(self._stream):
            yield

    def join(self) -> None:
        """Make the current stream wait for all forked work."""
        if self._stream and self._inputs:
            torch.cuda.current_stream().wait_stream(self._stream)
            self._inputs.clear()
