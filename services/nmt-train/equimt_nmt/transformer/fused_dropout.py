"""`Dropout`'s masks inside Triton kernels. The offset is in device memory, so a CUDA graph can vary it."""

# mypy: disable-error-code=no-untyped-def

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from equimt_nmt.transformer.dropout import MASK_PERIOD

OFFSET_COUNT = tl.constexpr(MASK_PERIOD // 8)


class DeviceMask(NamedTuple):
    """A window on a dropout sequence. Both fields are None without dropout."""

    sequence: Tensor | None = None
    """At least two periods long."""
    offset: Tensor | None = None
    """An int32 scalar, in units of 8 elements."""

    def gather(self, size: int) -> Tensor | None:
        """Return the window's first `size` elements."""
        if self.sequence is None or self.offset is None:
            return None
        return self.sequence[(torch.arange(size, device=self.offset.device) + 8 * self.offset) % MASK_PERIOD]


@triton.jit
def apply_dropout(x, sequence, offset, rows, columns, width: tl.constexpr):
    """Multiply the tile `x` [rows, columns] of a matrix [N, width] by its mask. `width` is a multiple of 8.

    The mask is read from `sequence` at `offset`. If `sequence` is None, `x` is unchanged.
    """
    if sequence is not None:
        starts = (tl.load(offset) + rows * (width // 8)) % OFFSET_COUNT * 8
        x *= tl.load(sequence + starts[:, None] + columns[None, :]).to(tl.float32)
    return x
